"""The answers that a widget keeps: which row and which question each is about, and how they go out and come back."""
