"""rosenblatt demo"""

from pathlib import Path

from rosenblatt.cli import console
from rosenblatt.cli.options import Force
from rosenblatt.system.outputs import check_outputs


def demo(*, report: Path = Path("rosenblatt-demo.html"), force: Force = False) -> None:
    """Tell earthquakes from noise, prove that no line will do, train on real data, and bend a boundary.

    Parameters
    ----------
    report
        Where to write the report, with its pictures.
    """
    from rosenblatt.report.page import write_report
    from rosenblatt.workflow.demo import parts

    check_outputs([(report, "html")], [], force=force)
    sections = []
    with console.compiling_announced():
        for section, tables in parts():
            console.say(section.title)
            console.show(section.verdict, tables, section.notes)
            console.say("")
            sections.append(section)
    write_report(report, sections, title="Rosenblatt's demo", command=console.command_line())
    console.say(f"The report, with pictures and all the weights, is {report.absolute()}")
