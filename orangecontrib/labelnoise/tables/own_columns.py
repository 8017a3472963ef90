"""The columns that our own widgets and functions have added to a table.

A plain file keeps only names and cells, and users have columns called "Answer" or "Votes" too. So a common name is
ours only beside a column that we add with it, and which then has the same number, as in "Votes (1)".
"""

from Orange.data import Table, Variable

from .answers.answer_column import ANSWER, ANSWERS_FOR, NOT_SURE_TEXT, SUGGESTED
from .answers.mended_table import CHANGED_BY, OLD, OLD_LABEL, SOURCES, STATUS, SUSPECTS_REMOVED
from .answers.pick_column import HOW_PICKED
from .answers.row_keys import ROW_KEY
from .cells import texts_by_row, texts_of, unnumbered
from .true_labels import FLIPPED, ROLE, TRUE_LABEL
from .two_class import DESIGN, TWO_TABLES

CONSENSUS, CONFIDENCE, VOTES, WORTH = "Consensus", "Confidence", "Votes", "Worth of a vote"
WITH_FEATURES = "{} with features"
COMPARED_ROWS = 1000
ALWAYS = {"P(wrong)", "P(positive)", SUGGESTED, SUSPECTS_REMOVED, HOW_PICKED, ROW_KEY, CONSENSUS, WORTH}
ALWAYS |= {WITH_FEATURES.format(CONSENSUS), WITH_FEATURES.format(CONFIDENCE), "Comment on the answer", "Asked about"}
BY_VALUES = {"Selected": {"No", "Yes"}, CHANGED_BY: {*SOURCES}, DESIGN: {TWO_TABLES}}
BESIDE = {
    "P(wrong)": ("Suspicion", "Copy group"),
    SUGGESTED: ("Suspicion", "Copy group"),
    HOW_PICKED: (ANSWER,),
    ROW_KEY: (ANSWER,),
    CHANGED_BY: (OLD_LABEL,),
    WORTH: (CONFIDENCE, VOTES),
    TRUE_LABEL: (FLIPPED,),
}


def own_columns(data: Table) -> set[str]:
    """By name. The raters that Label Noise simulates are not among them."""
    columns, own = (*data.domain.variables, *data.domain.metas), set()
    by_name: dict[str, list[Variable]] = {}
    for var in columns:
        name = unnumbered(var.name)
        number = var.name[len(name) :]
        by_name.setdefault(name, []).append(var)
        is_marked = ANSWERS_FOR in var.attributes or ROLE in var.attributes
        has_our_values = name in BY_VALUES and {*texts_of(data, var)[0]} <= {"", *BY_VALUES[name]}
        if is_marked or has_our_values or name in ALWAYS or name == TRUE_LABEL:
            own |= {var.name, *(other + number for other in BESIDE.get(name, ()))}

    for name in (name.removesuffix(STATUS.format("")) for name in by_name if name.endswith(STATUS.format(""))):
        if OLD.format(name) in by_name:
            own |= {OLD.format(name), STATUS.format(name)}

    is_mended = any(var.name in own for var in by_name.get(CHANGED_BY, ()))
    if is_mended:  # Label Noise adds no truth to a mended table
        own |= {var.name for var in by_name.get(FLIPPED, ()) if {*texts_of(data, var)[0]} <= {"No", "Yes"}}
    answers = by_name.get(ANSWER, [])
    own |= {var.name for var in answers if _holds_applied_answers(data, var, is_mended or WORTH in by_name)}
    if answers and is_mended:  # where every row was answered, our answers repeat the mended labels
        top, last = data[:COMPARED_ROWS], max(answers, key=lambda var: (len(var.name), var.name))
        others = (var for var in columns if var.is_discrete and var.name not in {*own, last.name})
        if texts_by_row(top, last).tolist() in (texts_by_row(top, var).tolist() for var in others):
            own.add(last.name)
    if WORTH in by_name and VOTES not in by_name:  # the consensus on several questions, each under its own name
        for name in (var.name for var in columns if f"{CONFIDENCE} ({var.name})" in data.domain):
            own |= {name, f"{CONFIDENCE} ({name})", WITH_FEATURES.format(name)}
    return own & {var.name for var in columns}


def _holds_applied_answers(data: Table, column: Variable, were_applied: bool) -> bool:
    """Those have lost their mark and their record. It takes two of three signs."""
    is_mostly_blank = 2 * int((texts_by_row(data, column) == "").sum()) > len(data)
    offers_not_sure = column.is_discrete and NOT_SURE_TEXT in column.values[-2:]
    return sum([were_applied, is_mostly_blank, offers_not_sure]) >= 2
