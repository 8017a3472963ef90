"""Checks of what an estimate assumes. They return warnings and change no number."""
