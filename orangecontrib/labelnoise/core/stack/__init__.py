"""Anything that gives held-out class scores, and the blend of those scores."""
