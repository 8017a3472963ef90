"""Checks of what an estimate assumes. They return doubts and change no number."""
