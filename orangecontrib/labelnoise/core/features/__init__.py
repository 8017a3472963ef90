"""Rows as the core holds them: bins, codes, labels and folds."""
