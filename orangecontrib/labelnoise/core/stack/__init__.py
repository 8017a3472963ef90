"""Base learners that give held-out class scores, and the stacking of those scores."""
