"""Advice on a file that is not in the encoding in which it was read. Only the user can tell which letters are right."""

import re
from collections.abc import Iterable

from rosenblatt.core.wording import listed, option, quoted

_COMMON = "cp1252", "latin-1", "cp932", "gb18030", "cp949", "cp950", "cp1250", "cp1251", "mac_roman", "cp850"
"""Two for western Europe; Japan's, China's, Korea's, Taiwan's, central Europe's and Russia's; the Mac's and DOS's."""
_WORD = rb"[^\0-\x2f;]{0,12}[\x80-\xff][^\0-\x2f;]*"
_LETTERS_SHOWN = 20


def encoding_advice(chunks: Iterable[bytes]) -> str:
    """Names the common encodings under which all these chunks of whole lines can be read, and a word under each."""
    possible = list(_COMMON)
    word = b""
    for number, chunk in enumerate(chunks):
        if not number and (wide := _wide_encoding(chunk)):
            return f"It has the zero bytes of UTF-16, so pass {option('encoding', wide)}."
        if b"\0" in chunk[:1000]:
            return "It has zero bytes, so it may be no text at all. Save the table as CSV in UTF-8."
        if not number and chunk.startswith(b"\xef\xbb\xbf"):
            return "It begins with the mark of UTF-8, so it mixes encodings. Mend that byte, or save it again as UTF-8."
        if not chunk.isascii():
            possible = [encoding for encoding in possible if _can_read(chunk, encoding)]
            word = word or _first_odd_word(chunk)
    if not word:
        return f"It is plain ASCII, so pass {option('encoding', 'utf-8')}."
    by_reading = dict[str, str]()
    for encoding in possible:
        by_reading.setdefault(word.decode(encoding, "replace")[:_LETTERS_SHOWN], encoding)
    (reading, first), *others = sorted(by_reading.items(), key=lambda entry: not entry[0].isprintable())
    advice = f"Save the file as UTF-8, or name its encoding. With {option('encoding', first)} it has {quoted(reading)}."
    if others:
        advice += f" If that is wrong, {listed(f'{encoding} gives {quoted(text)}' for text, encoding in others)}."
    return advice


def _wide_encoding(start: bytes) -> str | None:
    """UTF-16 writes each plain letter, digit and comma with a zero byte, which is always on the same side."""
    even = start[:1000:2].count(0)
    odd = start[1:1000:2].count(0)
    if 10 * max(even, odd) <= len(start[:1000]) or 10 * min(even, odd) > max(even, odd):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _can_read(content: bytes, encoding: str) -> bool:
    try:
        content.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True


def _first_odd_word(content: bytes) -> bytes:
    """The first word that is not UTF-8, or else the first that is not ASCII."""
    words = (found[0] for line in content.splitlines() if not line.isascii() for found in re.finditer(_WORD, line))
    first = next(words)
    return next((word for word in words if not _can_read(word, "utf-8")), first) if _can_read(first, "utf-8") else first
