"""The algebra of noise matrices, and their estimates from each kind of evidence."""
