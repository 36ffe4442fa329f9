"""A file a model: its docs, its settings and its `fit`. None of them needs scikit-learn."""
