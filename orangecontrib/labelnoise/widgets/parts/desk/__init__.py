"""The pages on which rows are shown and answered."""
