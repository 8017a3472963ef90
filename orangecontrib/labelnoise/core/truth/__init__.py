"""Answers: how their rows were picked, and what they teach about each row's true class."""
