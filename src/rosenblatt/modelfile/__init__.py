"""The model file: versioned JSON. Opening one runs no code from it.

`schema` has its keys, `values` the forms of what JSON lacks, and `migration` the way from older versions.
"""

from rosenblatt.modelfile.reading import load, load_model, model_class
from rosenblatt.modelfile.writing import save

__all__ = ["load", "load_model", "model_class", "save"]
