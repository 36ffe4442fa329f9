"""The model file: versioned JSON. Opening one runs no code from it.

`schema` has its keys, `values` the forms of what JSON lacks, and `migration` the way from older versions.
"""

from rosenblatt.persistence.modelfile.reading import KINDS, load, load_model, model_class, with_public_features
from rosenblatt.persistence.modelfile.writing import save

__all__ = ["KINDS", "load", "load_model", "model_class", "save", "with_public_features"]
