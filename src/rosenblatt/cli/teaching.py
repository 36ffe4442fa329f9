"""The commands that need no data of the user's: demo and explore."""

from argparse import Namespace
from pathlib import Path

from rosenblatt.cli import console
from rosenblatt.cli.options import COLUMNS, FORCE, READING
from rosenblatt.cli.parsing import command, option, values_of
from rosenblatt.core.atomic import atomic_write
from rosenblatt.core.errors import SettingError
from rosenblatt.core.extras import require
from rosenblatt.core.outputs import check_outputs
from rosenblatt.io.options import Columns, Reading


@command(
    option("--report", Path, "The file for the report. By default %(default)s.", default=Path("rosenblatt-demo.html")),
    FORCE,
)
def demo(args: Namespace) -> None:
    """Tell earthquakes from noise, prove that no line will do, train on real data, and bend a boundary."""
    from rosenblatt.workflow.demo import parts
    from rosenblatt.workflow.report.page import write_report

    check_outputs([(args.report, "html")], [], force=args.force)
    sections = []
    for section, tables in parts():
        console.say(section.title)
        console.show(section.verdict, tables, section.notes)
        console.say("")
        sections.append(section)
    write_report(args.report, sections, title="Rosenblatt's demo", command=args.command)
    console.say(f"The report, with pictures and all the weights, is {args.report.absolute()}")


@command(
    option("data", str, "Tables, as for train. By default, the lessons' own.", nargs="*"),
    option("--out", Path, "Write one HTML page that plays recorded runs with no server, and stop."),
    FORCE,
    option("--port", int, "The port on 127.0.0.1. By default, any free one.", default=0),
    option("--no-browser", bool, "Only print the address."),
    *COLUMNS,
    *READING,
)
def explore(args: Namespace) -> None:
    """Watch a neuron learn, in a browser, on the lessons' data or on yours."""
    require("explore")
    from rosenblatt.explorer.data import read_own_table
    from rosenblatt.explorer.recording import recorded_page
    from rosenblatt.explorer.server import serve
    from rosenblatt.io.files import open_files

    if not 0 <= args.port < 2**16:
        raise SettingError(f"--port must be from 0 to 65535, not {args.port}.")
    if args.target and not args.data:
        raise SettingError("--target names a column, so give a table too.")
    if args.out and args.port:
        raise SettingError("--out writes a page that needs no server, so leave out --port.")
    outputs = [(args.out, "lesson")]
    columns = Columns(**values_of(COLUMNS, args))
    reading = Reading(**values_of(READING, args))
    table = None
    if args.data:
        with open_files(args.data, reading) as files:
            check_outputs(outputs, files.paths, force=args.force)
            table, notes = read_own_table(files, columns)
        console.tell(*notes)
    else:
        check_outputs(outputs, [], force=args.force)
    if args.out:
        page = recorded_page(table)
        with atomic_write(args.out) as file:
            file.write(page.encode())
        caution = " It holds the rows that it draws, so share it as you would the table." if table else ""
        console.tell(f"Wrote {args.out}.{caution}")
        return

    def ready(address: str) -> None:
        print(f"The explorer is at {address} (Ctrl-C stops it).", flush=True)

    serve(table, args.port, ready, browser=not args.no_browser)
