"""Commands and their options, declared as data for argparse. Only the parser of the command that runs is built."""

import argparse
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from rosenblatt.core.errors import SettingError
from rosenblatt.core.paths import as_path

_HELP = partial(argparse.HelpFormatter, max_help_position=32)


class Option(NamedTuple):
    """The arguments of `add_argument`, and the heading under which the help lists it."""

    flags: list[str]
    how: dict[str, Any]
    heading: str = ""

    @property
    def name(self) -> str:
        return self.flags[0].lstrip("-").replace("-", "_")

    @property
    def usage(self) -> str:
        """Its words in the help's first line, which has the paths and the options that must be given."""
        value = self.name.upper()
        if self.flags[0].startswith("-"):
            return f"{self.flags[0]} {value}" if self.how.get("required") else ""
        return f"[{value}]" if self.how.get("nargs") == "*" else value


class Command(NamedTuple):
    """It has `options` and a function to `run` on their values, or else further `commands`."""

    name: str
    summary: str
    options: Sequence[Option] = ()
    run: Any = None
    commands: Sequence["Command"] = ()


def option(flags: str, kind: Any, text: str, **how: Any) -> Option:
    """`kind` is `bool` for a switch, `list` for a value that may be repeated, the choices, or what converts a value."""
    if kind is Path:  # No shell expands --out=~/m.json, and Windows' expands no ~ at all.
        kind = as_path
    if kind is bool:
        usual = {"action": "store_true"}
    elif kind is list:
        usual = {"action": "append", "default": []}  # type: ignore[dict-item]
    else:
        usual = {"action": _Once, "choices" if isinstance(kind, tuple) else "type": kind}  # type: ignore[dict-item]
    if isinstance(kind, tuple):  # By default commas would part the choices, and a comma may be one.
        usual["metavar"] = "|".join(kind)
    return Option(flags.split(), usual | {"help": text} | how)


def under(heading: str, *options: Option) -> list[Option]:
    return [own._replace(heading=heading) for own in options]


def command(*options: Option) -> Callable[[Callable[[argparse.Namespace], None]], Command]:
    """Make a command of a function, with its name, and with its docstring as the summary."""
    return lambda run: Command(run.__name__, run.__doc__ or "", options, run)


def values_of(options: Iterable[Option], given: argparse.Namespace) -> dict[str, Any]:
    """By name, with a tuple for an option that may be repeated."""
    values = {own.name: getattr(given, own.name) for own in options if own.name in given}
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}


def parse(chosen: Command, words: Sequence[str], program: str, version: str) -> tuple[Command, argparse.Namespace]:
    """The command that the words name, and its options' values. It raises SystemExit once it has printed help."""
    parser = _Parser(program, description=chosen.summary, allow_abbrev=False, formatter_class=_HELP)
    parser.add_argument("--version", action="version", version=version)
    if commands := {own.name: own for own in chosen.commands}:
        if words and words[0] in commands:
            return parse(commands[words[0]], words[1:], f"{program} {words[0]}", version)
        listing = parser.add_subparsers(title="commands", metavar="COMMAND")
        for own in chosen.commands:
            listing.add_parser(own.name, help=own.summary)
        if not words or words[0] in ("-h", "--help", "--version"):
            parser.parse_args(words[:1] or ["--help"])
        _refuse("command", words[0], commands)
    group = cache(parser.add_argument_group)
    for flags, how, heading in chosen.options:
        (group(heading) if heading else parser).add_argument(*flags, **how)
    # Left to itself, argparse would read -1e-3 as an option.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    parser.usage = " ".join([program, *filter(None, (own.usage for own in chosen.options)), "[options]"])
    given, unknown = parser.parse_known_intermixed_args(_paths_spelt_out(list(words)))
    for word in unknown:
        known = (flag for own in chosen.options for flag in own.flags if flag.startswith("-"))
        _refuse("option", word.partition("=")[0], known)
    return chosen, given


def _paths_spelt_out(words: list[str]) -> list[str]:
    """What follows -- is a path, even with a hyphen first. argparse forgets that when it mixes paths and options."""
    end = [*words, "--"].index("--")
    return words[:end] + [f"./{word}" if re.match("-.", word) else word for word in words[end + 1 :]]


def _refuse(what: str, word: str, known: Iterable[str]) -> NoReturn:
    from difflib import get_close_matches

    guess = "".join(f" Did you mean {name}?" for name in get_close_matches(word, list(known), 1))
    raise SettingError(f"Unknown {what}: {word}.{guess} See --help.")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SettingError(f"{message[0].upper()}{message[1:]}. See --help.")


class _Once(argparse.Action):
    """A second value would silently replace the first."""

    def __call__(self, parser: Any, given: Any, value: Any, flag: str | None = None) -> None:
        if getattr(given, self.dest, self.default) is not self.default:
            parser.error(f"{flag} is given twice")
        setattr(given, self.dest, value)
