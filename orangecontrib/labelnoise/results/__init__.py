"""Estimates, with their wording. Widgets take the names of the bases, and the types that they plot, from here."""

from ..core.noise.asymptotes import FittedCurve
from ..core.noise.estimate import CHECKED, FEATURES, NO_BASIS, RATERS, STATED
from ..core.paper.em import Trace
from ..core.warning import ABOUT_THE_FEATURES, NoiseWarning

__all__ = [
    "ABOUT_THE_FEATURES",
    "CHECKED",
    "FEATURES",
    "NO_BASIS",
    "RATERS",
    "STATED",
    "FittedCurve",
    "NoiseWarning",
    "Trace",
]
