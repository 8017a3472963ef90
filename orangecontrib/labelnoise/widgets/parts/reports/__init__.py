"""The report card and the effects, on screen."""
