"""Several raters' votes on a table whose labels are taken as the truth."""

from dataclasses import dataclass

import numpy as np
from Orange.data import Domain, Table
from Orange.data.util import get_unique_names

from ..core.matrix import flip, rates_of, with_rates
from ..tables.noise_table import NoiseLike, occurring, resolve_noise
from ..tables.outputs import labels_like, rebuilt, with_metas
from ..tables.validation import labeled_table
from .corruption import generator_for
from .ground_truth import ROLE, TRUE_LABEL

# The most careful rater has this part of the stated noise, and the most careless that much less than double.
MOST_CAREFUL = 0.25


@dataclass(frozen=True)
class RatedTable:
    data: Table  # the raters are its targets, and the true label is a meta
    n_votes: np.ndarray
    n_wrong: np.ndarray


def with_raters(data: Table, noise: NoiseLike, n_raters: int, blanks: float, *, exact: bool, seed: int) -> RatedTable:
    data = labeled_table(data)
    variable, rng, votes = data.domain.class_var, generator_for(data, seed), []
    matrix = resolve_noise(noise, variable, occurring(variable, data.Y)).matrix
    for scale in np.linspace(MOST_CAREFUL, 2 - MOST_CAREFUL, n_raters):
        own = flip(data.Y, with_rates(matrix, (scale * rates_of(matrix)).clip(0, 1)), rng, exact=exact)
        votes.append(np.where(rng.random(len(data)) < blanks, np.nan, own))
    truth = labels_like(variable, TRUE_LABEL)
    truth.attributes[ROLE] = f"{TRUE_LABEL} of {variable.name}"
    table = with_metas(data, [(truth, data.Y)])
    names = get_unique_names(table.domain, [f"Rater {index + 1}" for index in range(n_raters)])
    domain = Domain(table.domain.attributes, [labels_like(variable, name) for name in names], table.domain.metas)
    given = ~np.isnan(votes)
    return RatedTable(
        rebuilt(table, domain, np.transpose(votes), table.metas),
        given.sum(axis=1),
        (given & (votes != data.Y)).sum(axis=1),
    )
