"""The mathematics: arrays in, frozen dataclasses out. Knows neither Orange nor Qt.

Classes come first in every array: tables are (classes, slots), scores are (classes, rows).
A noise matrix is ``matrix[true, observed]``.
"""
