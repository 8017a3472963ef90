"""The true share of each class, in a table and in its groups."""
