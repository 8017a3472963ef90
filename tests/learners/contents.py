"""Looking through everything that a loaded model holds."""

import gc
from types import FunctionType, ModuleType

import numpy as np


def parts_of(thing):
    """Every object that can be reached from it, but through code."""
    found, waiting = {}, [thing]
    while waiting:
        part = waiting.pop()
        if id(part) in found or isinstance(part, type | ModuleType | FunctionType):
            continue
        found[id(part)] = part
        waiting += gc.get_referents(part)
        if isinstance(part, np.ndarray) and part.dtype == object:
            waiting += part.ravel().tolist()
    return list(found.values())


def holds_number(parts, numbers):
    arrays = [np.asarray(part).ravel() for part in parts if isinstance(part, np.ndarray | float)]
    held = np.concatenate([array for array in arrays if array.dtype.kind == "f"])
    return bool(np.isin(np.r_[np.ravel(numbers), np.float32(numbers).ravel()], held).any())
