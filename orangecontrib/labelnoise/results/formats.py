"""What saved models and estimates hold, and the migration of older formats. No other module knows those.

A state is a dict of plain values, arrays and Orange's variables. Its keys do not follow the classes' fields by
themselves: to change one, raise FORMAT and migrate the old one here.
"""

import pickle
from typing import Any, TypeVar, cast

import numpy as np

from ..core.features.additive import Additive
from ..core.features.bins import Bins
from ..core.features.design import Design
from ..core.noise.asymptotes import FittedCurve
from ..core.noise.estimate import CHECKED, FEATURES, NO_BASIS, STATED
from ..core.paper.em import Trace
from ..core.stack.forest import Trees
from ..core.stack.kernel import KernelExpansion
from ..core.warning import NoiseWarning

FORMAT = 5
State = dict[str, Any]
T = TypeVar("T")

NOISE_KEYS = (
    *("classes", "matrix", "class_shares", "determined", "rate_intervals", "overall_interval", "basis", "is_given"),
    *("warnings", "repairs", "curves", "n_rows", "n_answers", "n_found", "n_draws", "n_disputed"),
)
PRIOR_KEYS = ("positive", "unlabeled_share", "unlabeled_interval", "n_labeled", "n_unlabeled", "one_table", "noise")
# What is saved of the core's classes
PARTS: dict[type, tuple[str, ...]] = {
    Additive: ("bias", "table"),
    Bins: ("sizes", "numeric", "cuts"),
    Design: ("features", "layers", "used"),
    FittedCurve: ("score", "share", "size", "slope", "offset", "lower", "upper"),
    KernelExpansion: ("centres", "coefficients"),
    Trace: ("objective", "rates", "stopped"),
    Trees: ("roots", "children", "column", "threshold", "shares"),
}
# The names that format 1 had for what an estimate rests on
OLD_BASES = {
    "given": STATED,
    "independence": FEATURES,
    "plateaus": FEATURES,
    "checked rows": CHECKED,
    "nothing": NO_BASIS,
}
# And those that formats 1 and 2 had for a curve's asymptotes
OLD_CURVE_KEYS = {"floor": "lower", "ceiling": "upper"}


class UnreadableModel(pickle.UnpicklingError, ValueError):
    """Load Model catches the first base; scripts expect the second."""


def parts_of(thing: Any) -> State | None:
    return None if thing is None else {name: getattr(thing, name) for name in PARTS[type(thing)]}


def restored(kind: type[T], state: State) -> T:
    """As unpickling would make it. A model holds its parts as states, so that any release can read its format."""
    thing: Any = object.__new__(kind)
    thing.__setstate__(state)
    return cast(T, thing)


def noise_state(noise: Any) -> State:
    state = {"format": FORMAT, **{name: getattr(noise, name) for name in NOISE_KEYS}}
    state["warnings"] = [(warning.code, warning.message) for warning in noise.warnings]
    state["curves"] = {name: parts_of(curve) for name, curve in noise.curves.items()}
    return state


def prior_state(prior: Any) -> State:
    return {"format": FORMAT, **{name: getattr(prior, name) for name in PRIOR_KEYS}, "noise": noise_state(prior.noise)}


def noise_fields(state: State) -> State:
    """The arguments of a NoiseEstimate, from a state of any format."""
    state = _migrated_noise(state) if _is_old(state) else state
    fields = {name: state[name] for name in NOISE_KEYS}
    fields["warnings"] = tuple(NoiseWarning(*pair) for pair in state["warnings"])
    fields["curves"] = {name: FittedCurve(**parts) for name, parts in state["curves"].items()}
    return fields


def prior_fields(state: State) -> State:
    """Those of a PriorEstimate. Its ``noise`` is still a state."""
    if _is_old(state):
        state = {name.removeprefix("_"): value for name, value in state.items()}
        state["noise"] = noise_state(state["noise"])
    return {name: state[name] for name in PRIOR_KEYS}


def current_model(state: State) -> State:
    """Before format 5 the estimates were pickled as objects. Before format 3 there was no stack, and no version."""
    if not _is_old(state):
        return state
    prior = state.get("prior_estimate")
    estimates = {"noise": noise_state(state["noise"]), "prior_estimate": prior and prior_state(prior)}
    return {"stacked": None, "sklearn": None} | state | estimates


def _migrated_noise(state: State) -> State:
    """Before format 5 the state was the class's fields, to which each format added some."""
    basis, overall = OLD_BASES.get(state["_basis"], state["_basis"]), state.get("_overall")
    if overall is None and state["rate_intervals"] is not None:
        overall = tuple(np.dot(state["class_shares"], state["rate_intervals"]).tolist())
    return {
        **{name: state[name] for name in ("classes", "matrix", "class_shares", "determined", "rate_intervals")},
        **{name: state.get(f"_{name}", 0) for name in ("n_answers", "n_found", "n_draws", "n_rows")},
        "n_disputed": state.get("_n_disputed"),
        "basis": basis,
        "is_given": state.get("_is_given", False) or basis == STATED,
        "overall_interval": overall,
        "warnings": [(warning.code, warning.message) for warning in state["warnings"]],
        "repairs": state.get("repairs", ()),
        "curves": {
            name: {OLD_CURVE_KEYS.get(key, key): value for key, value in curve.items()}
            for name, curve in state["_pictures"].items()
        },
    }


def _is_old(state: State) -> bool:
    if state.get("format", 0) > FORMAT:
        raise UnreadableModel("This model was saved by a newer Orange3-LabelNoise. Upgrade the add-on to open it.")
    return state.get("format") != FORMAT
