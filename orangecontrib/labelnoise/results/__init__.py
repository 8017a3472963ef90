"""The estimates and warnings that users get, with all of their wording."""
