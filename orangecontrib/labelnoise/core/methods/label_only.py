"""A table with nothing but its labels. Only their counts say where to look first."""

import numpy as np

from ..features.rows import Rows
from ..matrix import class_shares
from ..noise.estimate import FEATURES, Noise, stated_noise, with_warnings
from ..noise.ranking import Suspects, find_suspects
from ..setting import TYPICAL_RATE, NoiseSetting
from ..warning import NoiseWarning

P_NOISE = 0.5
# If all classes lose labels at one rate, a rare label is mostly wrong, and the class shares count in full. If all
# labels are equally reliable, they count for nothing. Real labellers lie between.
WEIGHT_OF_SHARES = 1 / 3


def judge_by_counts(rows: Rows, setting: NoiseSetting) -> tuple[Noise, Suspects]:
    totals, matrix = rows.label_totals, setting.with_rate(TYPICAL_RATE)
    if setting.is_known:
        noise, scores, p_noise = stated_noise(matrix, totals), np.log(class_shares(matrix, totals)), 1.0
    else:
        intervals = np.outer(setting.free.diagonal(), [0, 1])
        unknown = Noise(setting.matrix, FEATURES, totals / totals.sum(), intervals)
        noise, scores, p_noise = (
            with_warnings(unknown, [NoiseWarning("no_signal")]),
            WEIGHT_OF_SHARES * np.log(totals),
            P_NOISE,
        )
    by_row = np.repeat(scores[:, None], len(rows), axis=1)
    return noise, find_suspects(by_row, rows.labels, matrix, p_noise)
