"""The columns whose kind is declared, by the user or by the file, and so is not guessed from their cells."""

from collections.abc import Collection

import msgspec


class Declared(msgspec.Struct, frozen=True):
    """The names of the columns to take as categories, and of those to take as free text."""

    categorical: tuple[str, ...] = ()
    text: tuple[str, ...] = ()

    @property
    def as_text(self) -> tuple[str, ...]:
        """The columns of both kinds. Their cells are read as text, even where they look like numbers."""
        return (*self.categorical, *self.text)

    def among(self, names: Collection[str]) -> "Declared":
        """What is declared of these columns, with no name twice."""
        return Declared(
            tuple(name for name in dict.fromkeys(self.categorical) if name in names),
            tuple(name for name in dict.fromkeys(self.text) if name in names),
        )


NOTHING_DECLARED = Declared()
