"""Named numbers that Python and kernels can both read and change: NumPy records, declared as dataclasses."""

from dataclasses import dataclass, fields
from operator import itemgetter
from typing import Any, TypeVar, cast, dataclass_transform

import numpy as np

Fields = TypeVar("Fields")

_DTYPES: dict[type, Any] = {}


class Record(np.void):  # type: ignore[misc]
    """Its fields are properties. NumPy's own record takes ten times as long to find one."""


@dataclass_transform()
def record_fields(kind: type[Fields]) -> type[Fields]:
    """Declare a record's names and types."""
    declared = [(field.name, field.type) for field in fields(dataclass(kind))]  # type: ignore[arg-type]
    _DTYPES[kind] = np.dtype((Record, np.dtype(declared, align=True)))
    for name, _ in declared:
        setattr(Record, name, property(itemgetter(name), lambda self, value, name=name: self.__setitem__(name, value)))  # type: ignore[misc]
    return kind


def as_record(values: Fields) -> Fields:
    return cast(Fields, np.array([tuple(vars(values).values())], _DTYPES[type(values)])[0])


def holder(record: Any) -> Any:
    """The array of one entry in which a record lies. A kernel takes that ten times as fast as the record."""
    return record.base


def copy_record(record: Any) -> Any:
    return np.array([record.item()], record.dtype)[0]
