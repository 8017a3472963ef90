"""One label from several votes, and each rater's noise."""
