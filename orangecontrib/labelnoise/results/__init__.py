"""Estimates, with their wording. Widgets take the names of the bases, and the types that they plot, from here."""

from ..core.noise.asymptotes import FittedCurve
from ..core.noise.estimate import CHECKED, FEATURES, NO_BASIS, RATERS, STATED
from ..core.paper.em import Trace

__all__ = ["CHECKED", "FEATURES", "NO_BASIS", "RATERS", "STATED", "FittedCurve", "Trace"]
