"""What `fit` is given, checked and cut into parts: rows, labels, weights and moments."""
