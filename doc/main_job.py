"""The first example workflow as a script: mislabel the training rows, learn through the noise, score on clean ones."""

import warnings
from pathlib import Path

from Orange.classification import NaiveBayesLearner
from Orange.data import Table
from Orange.evaluation import AUC, CA, CrossValidation, Recall

from orangecontrib.labelnoise import LabelNoise, NaiveBayesCCCNLearner, tutorials

warnings.simplefilter("ignore", FutureWarning)  # scikit-learn's, about how Orange calls it

data = Table(str(Path(tutorials.__file__).with_name("spam.tab.gz")))
noise = LabelNoise({"genuine": 0.1, "spam": 0.4})
learners = {"Naive Bayes (CCCN)": NaiveBayesCCCNLearner(), "Naive Bayes": NaiveBayesLearner()}
results = CrossValidation(k=3)(data, list(learners.values()), preprocessor=noise)

print(f"{len(data):,} emails, with 10% of the genuine ones and 40% of the spam mislabeled in the training folds\n")
print(f"{'On clean test folds':22}Accuracy  Recall     AUC")
for name, *scores in zip(learners, CA(results), Recall(results), AUC(results), strict=True):
    print(f"{name:22}" + "".join(f"{score:8.3f}" for score in scores))
print("\nEstimated from the noisy labels alone:", NaiveBayesCCCNLearner()(noise(data)).noise, sep="\n")
