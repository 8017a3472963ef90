"""The main example workflow as a script: corrupt the training labels, learn through the noise, score on clean ones."""

import warnings

from Orange.classification import LogisticRegressionLearner, NaiveBayesLearner
from Orange.data import Table
from Orange.evaluation import AUC, CA, CrossValidation, Recall

from orangecontrib.labelnoise import LabelNoise, NaiveBayesCCCNLearner

warnings.simplefilter("ignore", FutureWarning)  # scikit-learn's, about how Orange calls it

data = Table("heart_disease")
noise = LabelNoise({"0": 0.05, "1": 0.5})
learners = {
    "Naive Bayes (CCCN)": NaiveBayesCCCNLearner(),
    "Naive Bayes": NaiveBayesLearner(),
    "Logistic Regression": LogisticRegressionLearner(max_iter=10_000, random_state=0),
}
results = CrossValidation(k=10)(data, list(learners.values()), preprocessor=noise)

print("heart_disease, with 5% of class 0 and 50% of class 1 mislabeled in the training folds\n")
print(f"{'On clean test folds':22}Accuracy  Recall     AUC")
for name, *scores in zip(learners, CA(results), Recall(results), AUC(results), strict=True):
    print(f"{name:22}" + "".join(f"{score:8.3f}" for score in scores))
print("\nEstimated from the noisy labels alone:", NaiveBayesCCCNLearner()(noise(data)).noise, sep="\n")
