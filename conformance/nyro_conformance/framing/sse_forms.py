"""Ways to write server-sent events that the standard allows, and that some SDKs cannot read."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from nyro_conformance.framing.events import Event, Flaw
from nyro_conformance.framing.sse import LINE


class Form(StrEnum):
    """Each value completes a sentence about a stream."""

    BOM_ON_DATA = "starts with a byte order mark before `data:`"
    BOM_ON_NAME = "starts with a byte order mark before `event:`"
    BOM_ON_OTHER = "starts with a byte order mark"
    COMMENT = "has a comment"
    NO_SPACE = "has no space after `data:`"
    OTHER_LINE = "has a line that is neither `data:` nor `event:`"
    MULTILINE = "has more than one `data:` line"
    MIXED_LINE_ENDS = "mixes two kinds of line end in a blank line"
    PADDED_DONE = "has white space around [DONE]"
    NAME_ALONE = "has an `event:` line with no data"
    ERROR_ALONE = "has an `event: error` line with no data"
    ID_ALONE = "has a blank line with no data after an `id:` or `retry:` line"


class Sighting(NamedTuple):
    form: Form
    event: Event
    """The event that it is in or before, or else the last one."""
    written: bytes
    """The line that shows it, or the lines up to a blank one."""
    is_trailing: bool
    """It comes after the event."""


_PLAIN = re.compile(rb"(?:event: [^\r\n]*(?:\r\n|\n))?data: [^\r\n]*(?:\n\n|\r\n\r\n)")
_BLANK_LINES = (b"\n\n", b"\r\r", b"\r\n\r\n")


def sightings(events: Iterable[Event]) -> Iterator[Sighting]:
    """In the order of the stream. JSON with no `data:` before it is a flaw, and has no form."""
    reader = _Reader()
    for event in events:
        if event.is_done and event.data != b"[DONE]":
            yield Sighting(Form.PADDED_DONE, event, event.written, False)
        if event.flaw is not Flaw.BARE and not _PLAIN.fullmatch(event.written):
            for form, block in reader.forms(event.written, is_first=event.number == 0):
                yield Sighting(form, event, block, False)
        if event.trailing:
            for form, block in reader.forms(event.trailing, is_first=False):
                yield Sighting(form, event, block, True)


class _Reader:
    def __init__(self) -> None:
        self._has_id = False
        """An id stays in force for the rest of the stream."""

    def forms(self, written: bytes, *, is_first: bool) -> Iterator[tuple[Form, bytes]]:
        if is_first and written.startswith(BOM_UTF8):
            yield _form_of_bom(written), written
            written = written.removeprefix(BOM_UTF8)
        for block, is_ended in _blocks(written):
            fields = [_field(line) for line in block.splitlines() if line]
            self._has_id |= any(name == b"id" and value for name, value in fields)
            yield from _forms_of_lines(block)
            if is_ended and (ending := self._form_of_ending(block, dict(fields))):
                yield ending, block

    def _form_of_ending(self, block: bytes, fields: dict[bytes, bytes]) -> Form | None:
        if b"data" in fields:
            return None if any(blank in block for blank in _BLANK_LINES) else Form.MIXED_LINE_ENDS
        if name := fields.get(b"event"):
            return Form.ERROR_ALONE if name == b"error" else Form.NAME_ALONE
        if self._has_id or fields.get(b"retry", b"").isdigit():
            return Form.ID_ALONE
        return None


def _form_of_bom(written: bytes) -> Form:
    if written.startswith(BOM_UTF8 + b"data:"):
        return Form.BOM_ON_DATA
    if written.startswith(BOM_UTF8 + b"event:"):
        return Form.BOM_ON_NAME
    return Form.BOM_ON_OTHER


def _blocks(written: bytes) -> Iterator[tuple[bytes, bool]]:
    """The lines up to each blank one, and whether there was a blank one."""
    start = 0
    for line in LINE.finditer(written):
        if not line[1]:
            yield written[start : line.end()], True
            start = line.end()
    if start < len(written):
        yield written[start:], False


def _field(line: bytes) -> tuple[bytes, bytes]:
    name, _, value = line.partition(b":")
    return name, value.removeprefix(b" ")


def _forms_of_lines(block: bytes) -> Iterator[tuple[Form, bytes]]:
    data_lines = 0
    for line in filter(None, block.splitlines()):
        if line.startswith(b"{"):
            break
        if line.startswith(b":"):
            yield Form.COMMENT, block
        elif line.startswith(b"data:"):
            data_lines += 1
            if not line.startswith(b"data: "):
                yield Form.NO_SPACE, block
        elif not line.startswith(b"event:"):
            yield Form.OTHER_LINE, line
    if data_lines > 1:
        yield Form.MULTILINE, block
