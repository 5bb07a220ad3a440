"""Files of recorded traffic, told apart by what they hold and never by their names."""

import gzip
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from io import BufferedIOBase, BufferedReader
from itertools import chain
from pathlib import Path
from typing import Any, cast

from nyro_conformance.exchange import Reply, Request
from nyro_conformance.framing import EVENT_STREAM, parsed
from nyro_conformance.pointers import dig
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.traffic import curl, streams
from nyro_conformance.traffic.entries import Damage, Entry, Found
from nyro_conformance.traffic.recognition import error_protocol, is_request_body
from nyro_conformance.traffic.recorders import all_headers, from_har_entry, from_interaction, from_record, is_record
from nyro_conformance.traffic.sse_text import is_sse_text, split_sse_text
from nyro_ir.exceptions import DecodeError
from nyro_ir.jsonio import MAX_BYTES, dumps, loads
from nyro_ir.protocol import Protocol

_BOM = b"\xef\xbb\xbf"
_GZIP = b"\x1f\x8b"
_LINES_TO_TELL = 4
_TOO_LARGE = f"larger than the limit of {MAX_BYTES >> 20} MiB"
_BETWEEN_DOCUMENTS = re.compile(rb"(?<=\n[}\]])\s*(?=[{\[])")
_FORMS = "a JSON body, an SSE transcript, `curl -i` output, JSON Lines, HAR or a VCR cassette"
_OTHER_FORMS = {
    rb"PK\x03\x04": "a zip archive; unpack it first",
    rb"(?s:.{257})ustar": "a tar archive; unpack it first",
    rb"\x28\xb5\x2f\xfd|BZh\d|\xfd7zXZ": "compressed, but not with gzip; unpack it first",
    rb"\xff\xfe|\xfe\xff": "UTF-16, not UTF-8; save it as UTF-8",
    rb"(?s:.{0,2000}?)^> (?:POST|GET) ": "`curl -v` output; use `curl -s -i`",
    rb"\s*% Total ": "curl's progress meter is mixed into it; use `curl -s -i`",
    rb"POST \S+ HTTP/": "a raw HTTP request; give its body alone",
    rb"\s*```": "it is inside a Markdown code fence; take that away",
    rb"\s*(?://|#|/\*).*\s+[{\[]": "it starts with a comment, which JSON does not allow; take that away",
}
"""How files start that are not read, and what to say of each."""

_Recorder = Callable[[Any], Entry]


def read_traffic(path: Path) -> Iterator[Found]:
    """Never raises: a file that cannot be read is one damaged entry. `-` is standard input."""
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as opened:
            file = cast(BufferedReader, opened)
            yield from _read(str(path), gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP) else file)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        yield Found(str(path), Damage(f"the gzip file is damaged or cut short: {error}"))
    except OSError as error:
        yield Found(str(path), Damage(error.strerror))
    except (Damage, DecodeError) as error:
        yield Found(str(path), Damage(str(error)))


def _read(name: str, file: BufferedIOBase) -> Iterator[Found]:
    lines = _lines(file)
    start, head = _read_start(lines)
    values = list(map(parsed, head))
    has_events = _are_bare_events(values)
    if not has_events and _is_json_lines(head, values):
        yield from _read_lines(name, chain(start.removesuffix(b"\n").split(b"\n"), lines))
        return
    data = start + file.read(max(0, MAX_BYTES + 1 - len(start)))
    if len(data) > MAX_BYTES:
        raise Damage(f"{_TOO_LARGE}; only JSON Lines of records or bodies may be")
    if has_events and len(head) > 1:
        yield from _each(name, streams.from_events(_event_lines(data)), _stream, is_log=False)
    elif is_sse_text(head[0]):
        yield from _each(name, split_sse_text(data), _stream, is_log=False)
    elif head[0].startswith(b"HTTP/"):
        records = [{"response": response} for response in curl.read_responses(data.lstrip())]
        yield from _each(name, records, from_record, is_log=False)
    elif head[0].startswith((b"{", b"[")):
        yield from _read_json(name, data)
    elif protocol := streams.protocol_by_start(data):
        found = streams.split_frames(data) if EVENT_STREAM.looks_like(data) else [data]
        yield from _each(name, found, partial(_stream, protocol=protocol), is_log=False)
    else:
        yield from _read_yaml(name, data)


def _read_start(lines: Iterator[bytes]) -> tuple[bytes, list[bytes]]:
    """Enough of a file to tell its form: the bytes, and those of their lines that are not blank."""
    start, head = bytearray(), list[bytes]()
    for line in lines:
        start += line if start else line.removeprefix(_BOM)
        if text := line.removeprefix(_BOM).strip():
            head.append(text)
        if len(head) == _LINES_TO_TELL or len(start) > 2 * MAX_BYTES:
            break
    if not head:
        raise Damage("the file is empty")
    return bytes(start), head


def _are_bare_events(values: list[Any]) -> bool:
    return streams.are_events(values) and not any(map(is_record, values))


def _is_json_lines(head: list[bytes], values: list[Any]) -> bool:
    if head[0] == b"[" or head[0].startswith(b"HTTP/") or is_sse_text(head[0]):
        return False
    # The first line may be the damaged one.
    return any(map(is_record, values)) or (len(head) > 1 and type(values[0]) in (dict, list))


def _lines(file: BufferedIOBase) -> Iterator[bytes]:
    """Of a line that is over the limit, only enough is kept to show that it is."""
    while line := file.readline(MAX_BYTES + 2):
        if len(line) > MAX_BYTES + 1 and not line.endswith(b"\n"):
            yield line + b"\n"
            while line and not line.endswith(b"\n"):
                line = file.readline(1 << 20)
        else:
            yield line


def _read_lines(name: str, lines: Iterable[bytes]) -> Iterator[Found]:
    has_events = False
    for row, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            value = _line_value(line)
        except DecodeError as error:
            yield Found(f"{name}:{row}", Damage(str(error)))
            continue
        if not streams.is_end_marker(value) and not streams.is_event(value):
            yield _found(f"{name}:{row}", value, _record_or_body)
        elif not has_events:
            has_events = True
            reason = "a stream's events stand among other lines, from here on; give them a file of their own"
            yield Found(f"{name}:{row}", Damage(reason))


def _line_value(line: bytes) -> Any:
    try:
        return loads(line)
    except DecodeError:
        text = line.strip().decode("utf-8", "replace")
        if streams.is_end_marker(text):
            return text
        raise


def _event_lines(data: bytes) -> list[Any]:
    events = []
    for row, line in enumerate(data.splitlines(), 1):
        if not line.strip():
            continue
        try:
            events.append(_line_value(line))
        except DecodeError as error:
            raise Damage(f"it has a stream's event on each line, but line {row} is {error}") from None
        if is_record(events[-1]) or is_request_body(events[-1]):
            raise Damage(f"it has a stream's event on each line, but line {row} is no event; move that to another file")
    return events


def _read_json(name: str, data: bytes) -> Iterator[Found]:
    try:
        document = loads(data)
    except DecodeError:
        # jq prints JSON Lines as one indented document after another.
        documents = list(map(parsed, _BETWEEN_DOCUMENTS.split(data)))
        if any(map(is_record, documents)) or None not in documents:
            yield from _read_list(name, documents)
        elif not data.rstrip().endswith(b"]") and (protocol := streams.protocol_by_start(data)):
            # A stream that was cut is for the rules to report.
            yield Found(name, Entry(reply=Reply(200, {}, data), protocol=protocol))
        elif b"}\r{" in data:
            raise Damage("its lines end in CR alone; JSON Lines needs LF or CRLF") from None
        else:
            raise
        return
    if log := _log(document):
        yield from _each(name, *log)
    elif type(document) is list and any(is_record(item) or streams.is_event(item) for item in document):
        yield from _read_list(name, document)
    else:
        yield _found(name, document, _record_or_body)


def _read_list(name: str, values: list[Any]) -> Iterator[Found]:
    if _are_bare_events(values):
        return _each(name, streams.from_events(values), _stream, is_log=False)
    return _each(name, values, _record_or_body)


def _read_yaml(name: str, data: bytes) -> Iterator[Found]:
    from nyro_conformance.traffic import cassette_yaml

    for pattern, reason in _OTHER_FORMS.items():
        if re.match(pattern, data, re.MULTILINE):
            raise Damage(reason)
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


def _each(name: str, values: list[Any], recorder: _Recorder, *, is_log: bool = True) -> Iterator[Found]:
    """A log's entries are numbered even if it has only one."""
    for number, value in enumerate(values):
        yield _found(f"{name}#{number}" if is_log or len(values) > 1 else name, value, recorder)


def _found(place: str, value: Any, recorder: _Recorder) -> Found:
    given = dig(value, "id") if is_record(value) else None
    record_id = str(given) if type(given) in (str, int) else ""
    try:
        return Found(place, recorder(value), record_id, all_headers(value))
    except Damage as damage:
        return Found(place, damage, record_id, all_headers(value))


def _record_or_body(value: Any) -> Entry:
    if is_record(value):
        return from_record(value)
    if type(value) not in (dict, list):
        raise Damage("not a JSON object")
    if is_request_body(value):
        return Entry(request=Request("", {}, dumps(value)))
    if streams.is_event(value):
        raise Damage("one event of a stream, which can only be read whole")
    protocol = error_protocol(value, {})
    if protocol is None:
        return Entry(reply=Reply(200, {}, dumps(value)))
    status = spec_of(protocol).recognition.error_status(value)
    if status is not None and 400 <= status < 600:
        return Entry(reply=Reply(status, {}, dumps(value)))
    return Entry(
        reply=Reply(400, {}, dumps(value)), gaps=["no status was recorded, so one is assumed"], is_status_assumed=True
    )


def _stream(stream: bytes, protocol: Protocol | None = None) -> Entry:
    return Entry(reply=Reply(200, {}, stream), protocol=protocol)
