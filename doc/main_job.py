"""The main example workflow as a script: corrupt the training labels, learn through the noise, score on clean ones."""

import warnings

from Orange.classification import LogisticRegressionLearner, NaiveBayesLearner
from Orange.evaluation import AUC, CA, CrossValidation, Recall

from orangecontrib.labelnoise import LabelNoise, NaiveBayesCCCNLearner, naive_bayes_data

warnings.simplefilter("ignore", FutureWarning)  # scikit-learn's, about how Orange calls it

data = naive_bayes_data(2000, features=12, values=3, class_share=0.5, separation=0.7, dependence=0.3).train
noise = LabelNoise({"0": 0.1, "1": 0.4})
learners = {
    "Naive Bayes (CCCN)": NaiveBayesCCCNLearner(),
    "Naive Bayes": NaiveBayesLearner(),
    "Logistic Regression": LogisticRegressionLearner(max_iter=10_000, random_state=0),
}
results = CrossValidation(k=5)(data, list(learners.values()), preprocessor=noise)

print("2,000 generated rows, with 10% of class 0 and 40% of class 1 mislabeled in the training folds\n")
print(f"{'On clean test folds':22}Accuracy  Recall     AUC")
for name, *scores in zip(learners, CA(results), Recall(results), AUC(results), strict=True):
    print(f"{name:22}" + "".join(f"{score:8.3f}" for score in scores))
print("\nEstimated from the noisy labels alone:", NaiveBayesCCCNLearner()(noise(data)).noise, sep="\n")
