"""The sentence for each code of a warning."""

import warnings
from collections.abc import Iterable, Sequence

from ..core.warning import NoiseWarning
from .phrases import listed
from .validation import REREAD

# From the most urgent, since a widget shows only the first
SENTENCES = {
    "broken_record": (
        "{0}, so the earlier answers count for their own rows only. Connect the table as it was, or check new random "
        "rows."
    ),
    "mended_labels": (
        "These labels were mended, and follow the features too well to be counted or scored on. Use Label Issues' "
        "Data, not its Mended Data, or check new random rows."
    ),
    "ruled_out": (
        "The labels rule out the given rates, so those are not used. Only {figure:.1%} of the rows are labeled "
        "{classes}, and more would get that label by mistake alone. Correct the rates, or check random rows."
    ),
    "unanswered_picks": (
        'No answer stands for {figure:.0%} of the rows: they were skipped, "not sure", or out of the sample\'s reach. '
        "Their class could be any, so the interval is wider, or is not given. Go on with the goal Measure."
    ),
    "contradicted": (
        "The answers do not fit the amount of {subject} that was estimated or given. Real mistakes are seldom random, "
        "so check random rows to measure them."
    ),
    "no_signal": (
        "There are too few features, or they say too little about the labels, to estimate the amount of {subject}. "
        "Add features, or check random rows to measure it."
    ),
    "few_rows": (
        "There are too few rows ({figure:,.0f}) for this method to tell the amount of {subject}. Add rows, or check "
        "them."
    ),
    "weak_signal": (
        "The features say little more about the labels than chance would, so the amount of {subject} is not given. "
        "Add features, or check random rows."
    ),
    "dependent": (
        "This method needs features that are independent within each class, and {features} are not, or are too few to "
        "tell. So it gives no rates, and may lose accuracy. Use the automatic method."
    ),
    "subgroup": (
        "The labeled positives never take some common values of {features}, though such rows look positive. They "
        "seem to be picked by a rule, so no share is given. Check random rows to measure it."
    ),
    "overlap": (
        "The classes may overlap: rows that look alike may truly belong to different ones. That looks the same as "
        "{subject}, so there may be none at all. Check random rows to measure it."
    ),
    "few_of_a_class": "There are too few rows labeled {classes} to tell how often that label is wrong or missing.",
    "not_converged": "EM had not converged when it reached its limit of iterations. Use the automatic method.",
    "interactions": (
        "The class depends on features in combination. The estimate and the ranking allow for that, but Naive Bayes "
        "(CCCN) cannot predict such a class. For a model, use Noise-Corrected Learner with no base learner."
    ),
    "contradicted_shares": (
        "The labels and the features do not fit the class shares that were given, at any noise rates. "
        "Check the shares, or leave them out."
    ),
    "leak": (
        "{features} gives the label away, as a copy of it or a row number on a sorted table would. "
        "Without it, {figure:.0%} of the labels look wrong. Remove it with Select Columns."
    ),
    "uncorrected": "The learner got the labels as they are, because correcting them would give all rows one class.",
    "one_vote": (
        "No item has two votes, and no features tell the classes, so no rater can be judged. Add raters or features."
    ),
    "two_raters": (
        "Where two raters disagree, nothing says who is right. Add a third rater or features, or settle disputed items."
    ),
    "empty_raters": "No votes came from {features}.",
    "constant_raters": (
        "The votes of {features} are always the same. For rules that fire or stay blank, tick 'A blank is an "
        "abstention'."
    ),
    "contrary_raters": (
        "The votes of {features} are mostly the opposite of the others'. Perhaps the values are swapped."
    ),
    "copying_raters": (
        "{features} agree more than raters who work apart would, as if they copy each other. They then look better "
        "than they are, so keep only one of them."
    ),
    "matched_spellings": "Votes that differ only in case or spaces count as the same: {0}.",
    "stray_votes": (
        "Hardly anyone voted {0}. If that is a typing error or a header that was read as a row, correct the file."
    ),
    "items_without_votes": "{0} without a vote: left without a label.",
    "incomplete_votes": "{0} without an item or a rater: left out.",
    "cut_votes": "Some votes were cut short when the file was read, such as {0}. Read it with CSV File Import.",
    "votes_without_question": "{0} without a question: left out.",
    "blank_votes": (
        "{0} without a vote in '{1}': left out. Orange reads NA as a blank, so if that is an answer, write it out in "
        "the file, as in 'not applicable'."
    ),
    "uncounted_votes": (
        "Taken for no vote: {0} with {1}. If that is an answer of its own, rename it in Edit Domain, for example to "
        "'not applicable'."
    ),
    "repeated_votes": (
        "{1} voted on some items more than once ({0} too many). Such repeats do not count as agreement. If the "
        "rows answer different questions, choose the column of the question."
    ),
    "rounded_ids": (
        "The IDs in '{0}' were read as numbers, in which {1}, so different IDs may have become one. Read the file "
        "with CSV File Import, and set that column's type to Text."
    ),
    "tied_votes": (
        "{0} with a tie between classes: left without a consensus. Settle them under Disputed items, or add votes."
    ),
    "gold_column": (
        "{0} seems to hold labels of its own, such as gold answers, and is not used as a feature. If those labels are "
        "right, use it as the answers."
    ),
    "varying_features": (
        "{0} differs between the rows of a few items, and is left out. If it describes the items, correct the file."
    ),
    "transposed": (
        "The votes agree down the columns and not across the rows, so the raters seem to be in the rows. Choose "
        "'A row for each rater', or in a script give the columns as items=."
    ),
    "tags_as_votes": (
        "The votes look like lists of tags, and each list counts as a class of its own. Tick 'A vote is a list of "
        "tags', or in a script call combine_questions with tags=True."
    ),
    "tags_as_labels": (
        "The labels look like lists of tags, and each list counts as a class of its own. Check one tag at a time: "
        "choose it in Label Issues, or in a script give it as tag=."
    ),
    "unanimous_questions": "Left out, because all their votes are the same: {0}.",
    "graded_votes": (
        "The votes look like grades: raters who differ are mostly close. On the ordinal scale, which allows for that, "
        "Krippendorff's alpha is {0}. Choose that scale if they are grades."
    ),
    "misordered_grades": (
        "The grades are taken in the order {0}, but neighbours in it are not confused more often than others. "
        "Put the values in order with Edit Domain, or choose the nominal scale."
    ),
    "guessed_columns": "The columns were guessed: {0}. Name them if that is wrong.",
    "similar_labels": (
        "Some labels differ only in case or spaces and count as different classes: {0}. Merge them with Edit Domain."
    ),
    "blank_labels": "{0} without a label: {1}.",
    "misread_numbers": (
        "The numbers in {0} were read as categories or text, as decimal commas, a title above the header "
        "or a stray word would cause. " + REREAD
    ),
    "id_feature": "Nearly every row has its own value of {0}, as with an ID. Remove it with Select Columns.",
    "no_header": "The columns have no names, so a title or the header may have been read as a row. " + REREAD,
    "answers_as_feature": (
        "The answers in {0} are a feature, so other learners can read the truth from them and score too well. "
        "Make it a meta with Select Columns."
    ),
    "related_rows": (
        "Rows with the same {0} have the same label, as a patient's or a site's do. Such rows share their mistakes, "
        "which hides them. Choose that column as the Groups."
    ),
    "weights_follow_label": (
        "The row weights follow the label, as when classes are balanced. The figures then describe the weighted table, "
        "in which a wrong label also changes a row's weight. Drop the weights to describe the rows."
    ),
    "fitted_probabilities": (
        "The probabilities predict nearly every label, as if their model was fitted on these rows. It would then have "
        "learned the mistakes. Use probabilities from cross-validation."
    ),
    "misordered_probabilities": (
        "The columns of the probabilities seem to be in the wrong order, and so are of no use: {0}. "
        "Give them in the order of the target's values, or correct their names."
    ),
    "answers_for_another": (
        "The answers in {0} are for the target {1}, and are not used. If it was only renamed, choose them as the "
        "Answers column, or in a script give them as verified=."
    ),
    "relabeled_since": (
        "{0} had another label when answered, so the answers no longer measure this table. "
        "Connect the labels as they were."
    ),
    "impossible_scores": (
        "Some corrected figures fall far outside their possible range, so all are withheld. "
        "Either the test labels are cleaner than the rates say, or the mistakes are not random."
    ),
    "clean_test_labels": (
        "The test labels do not seem to carry this noise, as when Label Noise is on Test and Score's Preprocessor "
        "input. If they are clean, the observed scores are already the right ones."
    ),
    "assumed_noise": (
        "The corrected scores assume that mistakes are random within each class, and real ones seldom are. "
        "To measure the scores, check rows in Label Issues, and give its output Data to Test and Score."
    ),
    "untrusted_noise": "The corrected scores are withheld, because the estimate of the noise cannot be trusted.",
    "few_answers": (
        "There are too few random answers to measure the scores. Check more rows in Label Issues, with the goal "
        "Measure."
    ),
    "unused_text": "The words in {0} are not used. Choose it as the Text, or in a script give it as text=.",
    "unused_images": "To use the images in {0}, install the add-on Image Analytics and put Image Embedding first.",
    "one_class": "Only one class occurs, so there is no other label to give.",
    "unlearnable": "{0}",
    "unmatched_columns": (
        "These columns are left out, because the two tables do not both have them with the same type: {0}."
    ),
}


def worded(code: str, *words: str) -> NoiseWarning:
    """The warning with this code. The words fill the numbered gaps of its sentence."""
    return NoiseWarning(code, SENTENCES[code].format(*words))


def with_names(
    warning: NoiseWarning, *, features: Sequence[str] = (), classes: Sequence[str] = (), subject: str = "noise"
) -> NoiseWarning:
    """A warning from the core, with its message. Any words that it came with fill the numbered gap."""
    message = SENTENCES[warning.code].format(
        warning.message,
        features=listed(features[index] for index in warning._features),
        classes=listed(classes[index] for index in warning._classes),
        figure=warning._figure,
        subject=subject,
    )
    return NoiseWarning(warning.code, message)


def by_urgency(found: Iterable[NoiseWarning]) -> tuple[NoiseWarning, ...]:
    """Each once. A code that an earlier release stored comes last."""
    rank = {code: place for place, code in enumerate(SENTENCES)}
    return tuple(sorted(dict.fromkeys(found), key=lambda warning: rank.get(warning.code, len(rank))))


def warn_of(found: Iterable[NoiseWarning]) -> None:
    """For public functions whose result, a table, has no place for warnings."""
    for warning in found:
        warnings.warn(str(warning), stacklevel=3)
