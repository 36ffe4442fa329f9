"""The explorer as one page that needs no Python. The live lessons train and draw, and web/replay.js plays that back."""

import base64
import gzip
import hashlib
import json
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from rosenblatt.explorer.classify import Classify
from rosenblatt.explorer.controls import Control, Dropdown
from rosenblatt.explorer.data import USER_TABLE_TITLE, LessonTable
from rosenblatt.explorer.lesson import Lesson, Regions
from rosenblatt.explorer.line import LineFit
from rosenblatt.explorer.markup import REPLAY_SCRIPT, SCRIPT, STYLE, template
from rosenblatt.explorer.session import Session
from rosenblatt.explorer.verdict import misled_by_order

MOST_BYTES = 5_000_000
MOST_FRAMES = 51  # The start, and each of a run's 50 epochs.
_FEWEST_FRAMES = 3
_BENDS = (1, 0)  # Units, and then none, so that the next table is not first trained with them.
_PLANE = (440.0, 360.0)
_CURVES = {Classify.title: (380.0, 84.0), LineFit.title: (126.0, 84.0)}
_HINTS = {
    Classify.title: "Press Play. Then choose a table that no line can part, and bend the boundary with units.",
    LineFit.title: "Press Play. Then choose a rate on each side of the stable limit.",
}


def recorded_page(
    user_table: LessonTable | None, opening: str | None = None, *, most_frames: int = MOST_FRAMES, framed: bool = False
) -> str:
    """The page's HTML, in fewer than `MOST_BYTES`. A `framed` page sizes the iframe that holds it."""
    recording = _Recorder(Session(user_table, opening), most_frames).record()
    packed = base64.b64encode(gzip.compress(json.dumps(recording).encode(), 6, mtime=0)).decode()
    script = f"{SCRIPT}\n{REPLAY_SCRIPT}"
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = str(template("page.html").recorded(STYLE, script, digest, packed, framed))
    if len(page.encode()) >= MOST_BYTES and most_frames > _FEWEST_FRAMES:
        return recorded_page(user_table, opening, most_frames=max(_FEWEST_FRAMES, most_frames // 2), framed=framed)
    return page


def recorded_frames(last: int, most: int) -> list[int]:
    """Every frame of a short run. Of a long one, the first few, and then ever longer strides to its end.

    >>> recorded_frames(3, 8), recorded_frames(1000, 8)
    ([0, 1, 2, 3], [0, 1, 2, 3, 4, 25, 159, 1000])
    """
    if last < most:
        return list(range(last + 1))
    unbroken = most // 2
    strides = np.geomspace(unbroken, last, most - unbroken).round().astype(int)
    return sorted({*range(unbroken), *strides.tolist()})


class _Recorder:
    """Drives a session through its runs. Each piece of HTML is kept once, and a frame lists its pieces' places."""

    def __init__(self, session: Session, most_frames: int) -> None:
        self._session = session
        self._most_frames = most_frames
        self._pieces: dict[str, int] = {}

    def record(self) -> dict[str, Any]:
        classify = self._session.classify
        line = self._session.line
        runs = {
            classify.title: [self._run(classify, *offer) for offer in _classifying_runs(classify)],
            line.title: [self._run(line, *offer) for offer in _line_runs(line)],
        }
        return {"opening": self._session.lesson.title, "runs": runs, "pieces": list(self._pieces)}

    def _run(self, lesson: Lesson, controls: list[Control], is_default: bool) -> dict[str, Any]:
        """The lesson's present run, with only these controls beside the choice of a table."""
        macros = lesson.macros
        places = recorded_frames(lesson.last_frame, self._most_frames)
        whole = len(places) > lesson.last_frame
        note = macros.recorded_note(whole)
        fixed = {
            "tabs": macros.tabs(self._session.lessons, lesson.title),
            "hint": macros.hint(_HINTS[lesson.title]),
            "controls": macros.controls(lesson.data, lesson.thumbnails, controls, lesson.points.note) + note,
            "legend": lesson.key(),
            "pointer": "",
            "steps": "",
        }
        page = {"page": macros.page()}  # It comes first, since it holds the other regions.
        frames = []
        for count, place in enumerate(places):
            lesson.frame = place
            regions = page | lesson.regions(_PLANE, _CURVES[lesson.title]) | fixed
            regions["player"] = macros.player(count, len(places) - 1, lesson.moment)
            frames.append(self._keep(regions))
        settings = {control.label: control.setting for control in (lesson.data, *controls)}
        return {"settings": settings, "isDefault": is_default, "frames": frames}

    def _keep(self, regions: Regions) -> dict[str, int]:
        return {name: self._pieces.setdefault(html, len(self._pieces)) for name, html in regions.items()}


def _tables(lesson: Lesson) -> Iterator[list[Control]]:
    """Put each table on show in turn, and give its extra controls. The user's comes standardised too."""
    for place, title in enumerate(lesson.data.options):
        is_own = title == USER_TABLE_TITLE
        for standardised in (False, True) if is_own else (False,):
            lesson.choose({lesson.data.label: str(place), lesson.standardise.label: standardised})
            yield [lesson.standardise] if is_own else []


def _classifying_runs(lesson: Classify) -> Iterator[tuple[list[Control], bool]]:
    """Make each run in turn, and give its controls and whether it is the one to start from."""
    label = lesson.bend.label
    for extras in _tables(lesson):
        advised = _advises_a_shuffle(lesson)
        switches = [*extras, lesson.shuffle] if advised else extras
        for shuffled, place in product((False, True) if advised else (False,), _BENDS):
            lesson.choose({label: str(place), lesson.shuffle.label: shuffled})
            yield [*switches, Dropdown(label, lesson.bend.options[:2], place, "buttons")], place == 0
        lesson.choose({lesson.shuffle.label: False})


def _advises_a_shuffle(lesson: Classify) -> bool:
    """Whether a verdict on the present table says to shuffle its rows. The page must then let the student do so."""
    for place in reversed(_BENDS):
        lesson.choose({lesson.bend.label: str(place)})
        playback = lesson.playback
        if playback and misled_by_order(playback):
            return True
    return False


def _line_runs(lesson: LineFit) -> Iterator[tuple[list[Control], bool]]:
    """The same for the line, at rates from far too small to beyond the stable limit."""
    for extras in _tables(lesson):
        dial = lesson.rate
        usual = dial.value
        rates = [usual / 100, usual / 10, usual, *(share * lesson.limit for share in (0.7, 0.99, 1.01, 2))]
        texts = [f"{rate:.3g}" for rate in rates]
        for place, text in enumerate(texts):
            lesson.choose({dial.label: text})
            yield [*extras, Dropdown(dial.label, texts, place, "buttons", dial.note)], rates[place] == usual
