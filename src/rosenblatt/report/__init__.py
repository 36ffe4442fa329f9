"""The HTML report: one file that opens offline. The caller gives the words and scores; this adds pictures."""

from rosenblatt.report.content import Section, Table
from rosenblatt.report.page import render_report, write_report
from rosenblatt.report.sections import diagnosis_section, training_section

__all__ = ["Section", "Table", "diagnosis_section", "render_report", "training_section", "write_report"]
