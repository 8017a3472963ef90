"""What a sample of answers measures: its weights, the estimator, and every figure that follows from it."""
