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
    """A command: `options` and a function to `run` on their values, or else further `commands`."""

    name: str
    summary: str
    options: Sequence[Option] = ()
    run: Any = None
    commands: Sequence["Command"] = ()


def option(flags: str, kind: Any, text: str, **how: Any) -> Option:
    """Declare an option. `how` goes to `add_argument`.

    `kind` is `bool` for a switch, `list` for a value that may be repeated, a tuple of choices, or a function that
    converts a value.
    """
    usual: dict[str, Any]
    if kind is bool:
        usual = {"action": "store_true"}
    elif kind is list:
        usual = {"action": "append", "default": []}
    elif kind is Path:  # No shell expands --out=~/m.json, and Windows' expands no ~ at all.
        usual = {"action": _Once, "type": as_path}
    elif isinstance(kind, tuple):  # By default commas would part the choices, and a comma may be one.
        usual = {"action": _Once, "choices": kind, "metavar": "|".join(kind)}
    else:
        usual = {"action": _Once, "type": kind}
    return Option(flags.split(), usual | {"help": text} | how)


def under(heading: str, *options: Option) -> list[Option]:
    """The options, to be listed under this heading in the help."""
    return [declared._replace(heading=heading) for declared in options]


def command(*options: Option) -> Callable[[Callable[[argparse.Namespace], None]], Command]:
    """Make a command of a function, with its name, and with its docstring as the summary."""
    return lambda run: Command(run.__name__, run.__doc__ or "", options, run)


def values_of(options: Iterable[Option], args: argparse.Namespace) -> dict[str, Any]:
    """The values of these options by name, with a tuple for an option that may be repeated."""
    values = {declared.name: getattr(args, declared.name) for declared in options if declared.name in args}
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}


def parse(chosen: Command, words: Sequence[str], program: str, version: str) -> tuple[Command, argparse.Namespace]:
    """The command that the words name, and its options' values. It raises SystemExit once it has printed help."""
    for subcommand in chosen.commands:
        if words and words[0] == subcommand.name:
            return parse(subcommand, words[1:], f"{program} {subcommand.name}", version)
    parser = _Parser(program, description=chosen.summary, allow_abbrev=False, formatter_class=_HELP)
    parser.add_argument("--version", action="version", version=version)
    if chosen.commands:
        _list_commands_or_refuse(parser, chosen.commands, words[0] if words else "--help")
    return chosen, _parse_options(parser, chosen.options, words)


def _list_commands_or_refuse(parser: argparse.ArgumentParser, commands: Sequence[Command], word: str) -> NoReturn:
    """Answer a word that stands where a command should."""
    listing = parser.add_subparsers(title="commands", metavar="COMMAND")
    for subcommand in commands:
        listing.add_parser(subcommand.name, help=subcommand.summary)
    if word in ("-h", "--help", "--version"):
        parser.parse_args([word])
    _refuse("command", word, [subcommand.name for subcommand in commands])


def _parse_options(
    parser: argparse.ArgumentParser, options: Sequence[Option], words: Sequence[str]
) -> argparse.Namespace:
    group = cache(parser.add_argument_group)
    for flags, how, heading in options:
        section = group(heading) if heading else parser
        section.add_argument(*flags, **how)
    # Left to itself, argparse would read -1e-3 as an option.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    parser.usage = " ".join([parser.prog, *(declared.usage for declared in options if declared.usage), "[options]"])
    args, unknown = parser.parse_known_intermixed_args(_paths_spelt_out(list(words)))
    if unknown:
        known = [flag for declared in options for flag in declared.flags if flag.startswith("-")]
        _refuse("option", unknown[0].partition("=")[0], known)
    return args


def _paths_spelt_out(words: list[str]) -> list[str]:
    """What follows -- is a path, even with a hyphen first. argparse forgets that when it mixes paths and options."""
    end = [*words, "--"].index("--")
    return words[:end] + [f"./{word}" if re.match("-.", word) else word for word in words[end + 1 :]]


def _refuse(what: str, word: str, known: Iterable[str]) -> NoReturn:
    from difflib import get_close_matches

    nearest = get_close_matches(word, list(known), 1)
    guess = f" Did you mean {nearest[0]}?" if nearest else ""
    raise SettingError(f"Unknown {what}: {word}.{guess} See --help.")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SettingError(f"{message[0].upper()}{message[1:]}. See --help.")


class _Once(argparse.Action):
    """Stores a value, and refuses a second, which would silently replace the first."""

    def __call__(
        self, parser: argparse.ArgumentParser, args: argparse.Namespace, value: Any, flag: str | None = None
    ) -> None:
        if getattr(args, self.dest, self.default) is not self.default:
            parser.error(f"{flag} is given twice")
        setattr(args, self.dest, value)
