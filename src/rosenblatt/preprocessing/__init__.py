"""Typed columns to numbers.

`learn_encoding` looks at a table, and `kinds` gives each column an encoder: `numbers`, `categories`, `words` or
`dates`. Together they are an `Encoding`, which a model keeps. In a stream, `growing` adds what later rows bring.
"""

from rosenblatt.preprocessing.choices import Choices
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.preprocessing.frames import is_table
from rosenblatt.preprocessing.learning import Encoded, learn_and_transform, learn_encoding

__all__ = ["Choices", "Encoded", "Encoding", "is_table", "learn_and_transform", "learn_encoding"]
