"""The three learners: they check input and choose a trainer, and start without scikit-learn."""
