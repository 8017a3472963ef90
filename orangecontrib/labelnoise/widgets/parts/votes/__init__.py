"""The parts of Rater Consensus."""
