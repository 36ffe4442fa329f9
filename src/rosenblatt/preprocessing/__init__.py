"""Typed columns to numbers.

`learn_encoding` looks at a table, and `kinds` gives each column an encoder: `numbers`, `categories`, `words` or
`dates`, all with the methods in `encoder`. Together they are an `Encoding`, which a model keeps. `privacy` and
`holders` keep a person's name from becoming a feature. In a stream, `growing` adds the values that later rows bring,
and `revising` the columns.
"""

from rosenblatt.io.frame import is_table
from rosenblatt.preprocessing.choices import Choices
from rosenblatt.preprocessing.encoding import Encoding
from rosenblatt.preprocessing.learning import Encoded, learn_and_transform, learn_encoding

__all__ = ["Choices", "Encoded", "Encoding", "is_table", "learn_and_transform", "learn_encoding"]
