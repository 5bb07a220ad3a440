"""Files of recorded traffic, told apart by what they hold and never by their names."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from nyro_conformance.exchange import Reply, Request
from nyro_conformance.pointers import dig, integer, string
from nyro_conformance.traffic.entries import Damage, Entry, Found
from nyro_conformance.traffic.recognition import is_error_body, is_request_body
from nyro_conformance.traffic.recorders import from_har_entry, from_interaction, from_record, is_record
from nyro_conformance.transcript import parsed, read_events
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import MAX_BYTES, dumps, loads

_BOM = b"\xef\xbb\xbf"
_SSE_FIELDS = (b"data:", b"event:", b"id:", b"retry:", b":")
_LINES_TO_TELL = 4
_TOO_LARGE = f"larger than the limit of {MAX_BYTES >> 20} MiB"
_BETWEEN_DOCUMENTS = re.compile(rb"(?<=\n\})\s+(?=\{)")
_FORMS = "a JSON body, an SSE transcript, JSON Lines, HAR or a VCR cassette"

_Recorder = Callable[[Any], Entry]


def read_traffic(path: Path) -> Iterator[Found]:
    """Never raises: a file that cannot be read is one damaged entry. `-` is standard input."""
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
            yield from _read(str(path), file)
    except OSError as error:
        yield Found(str(path), Damage(error.strerror))
    except (Damage, DecodeError) as error:
        yield Found(str(path), Damage(str(error)))


def _read(name: str, file: BinaryIO) -> Iterator[Found]:
    lines = _lines(file)
    start, head = bytearray(), list[bytes]()
    for line in lines:
        start += line if start else line.removeprefix(_BOM)
        head += filter(None, [line.removeprefix(_BOM).strip()])
        if len(head) == _LINES_TO_TELL or len(start) > 2 * MAX_BYTES:
            break
    if not head:
        raise Damage("the file is empty")
    is_sse = head[0].startswith(_SSE_FIELDS)
    # The first line may be the damaged one.
    has_records = not is_sse and head[0] != b"[" and any(is_record(parsed(line)) for line in head)
    if has_records or (len(head) > 1 and type(parsed(head[0])) is dict):
        yield from _read_lines(name, chain(bytes(start).split(b"\n")[: -1 if start.endswith(b"\n") else None], lines))
        return
    data = bytes(start) + file.read(max(0, MAX_BYTES + 1 - len(start)))
    if len(data) > MAX_BYTES:
        raise Damage(f"{_TOO_LARGE}; only JSON Lines may be")
    if is_sse:
        yield Found(name, _transcript(data))
    elif head[0].startswith((b"{", b"[")):
        yield from _read_json(name, data)
    else:
        yield from _read_yaml(name, data)


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """Of a line that is over the limit, only enough is kept to show that it is."""
    while line := file.readline(MAX_BYTES + 2):
        if len(line) > MAX_BYTES + 1 and not line.endswith(b"\n"):
            yield line + b"\n"
            while line and not line.endswith(b"\n"):
                line = file.readline(1 << 20)
        else:
            yield line


def _read_lines(name: str, lines: Iterable[bytes]) -> Iterator[Found]:
    for row, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            yield _found(f"{name}:{row}", loads(line), _record_or_body)
        except DecodeError as error:
            yield Found(f"{name}:{row}", Damage(str(error)))


def _read_json(name: str, data: bytes) -> Iterator[Found]:
    try:
        document = loads(data)
    except DecodeError:
        # jq prints JSON Lines as one indented document after another.
        records = list(map(parsed, _BETWEEN_DOCUMENTS.split(data)))
        if not any(map(is_record, records)):
            raise
        yield from _each(name, records, _record_or_body)
        return
    if log := _log(document):
        yield from _each(name, *log)
    elif type(document) is list and any(map(is_record, document)):
        yield from _each(name, document, _record_or_body)
    else:
        yield _found(name, document, _record_or_body)


def _read_yaml(name: str, data: bytes) -> Iterator[Found]:
    from nyro_conformance.traffic import cassette_yaml

    try:
        text = data.decode("utf-8-sig")
    except UnicodeError:
        raise Damage(f"not UTF-8 text, so not {_FORMS}") from None
    if "interactions" not in text or not (log := _log(cassette_yaml.load(text))):
        raise Damage(f"not {_FORMS}")
    yield from _each(name, *log)


def _log(document: Any) -> tuple[list[Any], _Recorder] | None:
    for path, recorder in (
        (("log", "entries"), from_har_entry),
        (("interactions",), from_interaction),
        (("http_interactions",), from_interaction),
    ):
        if type(entries := dig(document, *path)) is list:
            return entries, recorder
    return None


def _each(name: str, values: list[Any], recorder: _Recorder) -> Iterator[Found]:
    return (_found(f"{name}#{number}", value, recorder) for number, value in enumerate(values))


def _found(place: str, value: Any, recorder: _Recorder) -> Found:
    given = dig(value, "id") if is_record(value) else None
    own_id = str(given) if type(given) in (str, int) else ""
    try:
        return Found(place, recorder(value), own_id)
    except Damage as damage:
        return Found(place, damage, own_id)


def _record_or_body(value: Any) -> Entry:
    if is_record(value):
        return from_record(value)
    if type(value) not in (dict, list):
        raise Damage("not a JSON object")
    if is_request_body(value):
        return Entry(request=Request("", {}, dumps(value)))
    if string(value, "object") == "chat.completion.chunk" or string(value, "type").startswith(
        ("response.", "message_", "content_block_")
    ):
        raise Damage("one event of a stream; a stream is read whole, as an SSE transcript")
    if not is_error_body(value):
        return Entry(reply=Reply(200, {}, dumps(value)))
    # Gemini repeats the status in the body.
    if 400 <= (code := integer(value, "error", "code") or 0) < 600:
        return Entry(reply=Reply(code, {}, dumps(value)))
    return Entry(reply=Reply(400, {}, dumps(value)), gaps=["no status was recorded, so one is assumed"])


def _transcript(data: bytes) -> Entry:
    """Editors and shells change the line ends of a text file and trim its last blank line, so neither is judged."""
    stream = b"\n".join(data.strip().splitlines())
    last = read_events(stream[stream.rfind(b"\n\n") + 1 :])[-1:]
    is_cut = any(event.payload is None and not event.is_done for event in last)
    return Entry(reply=Reply(200, {}, stream if is_cut else stream + b"\n\n"))
