"""Named numbers that Python and kernels can both read and change: NumPy records, declared like dataclasses."""

from operator import itemgetter
from typing import Any, TypeVar, dataclass_transform

import numpy as np

Fields = TypeVar("Fields")


class Record(np.void):  # type: ignore[misc]
    """Its fields are properties. NumPy's own record takes ten times as long to find one."""


@dataclass_transform(kw_only_default=True)
def record_fields(kind: type[Fields]) -> type[Fields]:
    """Declare a record's names, types and defaults. Calling the class then makes such a record."""
    fields = kind.__annotations__
    dtype = np.dtype((Record, np.dtype(list(fields.items()), align=True)))
    defaults = np.array([tuple(getattr(kind, name) for name in fields)], dtype)
    for name in fields:
        setattr(Record, name, property(itemgetter(name), lambda self, value, name=name: self.__setitem__(name, value)))  # type: ignore[misc]

    def new(_: type, **values: Any) -> Any:
        record = defaults.copy()[0]
        for name, value in values.items():
            record[name] = value
        return record

    kind.__new__ = new  # type: ignore[assignment, method-assign]
    return kind


def holder(record: Any) -> Any:
    """The array of one entry in which a record lies. A kernel takes that ten times as fast as the record."""
    return record.base


def copy_record(record: Any) -> Any:
    return np.array([record.item()], record.dtype)[0]
