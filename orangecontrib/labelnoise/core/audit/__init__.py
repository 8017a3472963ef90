"""Answers: how their rows were picked, what they teach, and what they measure."""
