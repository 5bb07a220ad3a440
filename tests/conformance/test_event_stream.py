import random
import struct
from zlib import crc32

import pytest
from botocore.eventstream import EventStreamBuffer, ParserError

from nyro_conformance.framing import EVENT_STREAM, SSE, Flaw, events_of, find_framing
from nyro_conformance.framing.event_stream import write_frame

PAYLOADS = [{"messageStart": {"role": "é"}}, {"messageStop": {}}, {"throttlingException": {"message": "Slow."}}]
FIRST, SECOND, THIRD = EVENT_STREAM.write(events_of(PAYLOADS))
TYPED = b"\x0d:message-type\x07\x00\x05event\x0b:event-type\x07\x00\x01a"


def with_checksum(data):
    return data + struct.pack(">I", crc32(data))


def prelude(length, header_bytes):
    return with_checksum(struct.pack(">II", length, header_bytes))


def frame(headers, payload=b"{}"):
    return with_checksum(prelude(16 + len(headers) + len(payload), len(headers)) + headers + payload)


def by_botocore(body):
    buffer, messages = EventStreamBuffer(), []
    buffer.add_data(body)
    try:
        for message in buffer:
            messages.append(message)
    except ParserError:
        pass
    return messages


def test_what_is_written_is_read_back_and_botocore_reads_it():
    body = FIRST + SECOND + THIRD
    assert [event.payload for event in EVENT_STREAM.read(body)] == PAYLOADS
    assert EVENT_STREAM.split(body) == [FIRST, SECOND, THIRD]
    assert find_framing((SSE, EVENT_STREAM), body, "text/event-stream") is EVENT_STREAM
    start, _, failure = by_botocore(body)
    assert (start.headers[":event-type"], start.payload) == ("messageStart", '{"role":"é"}'.encode())
    assert (failure.headers[":message-type"], failure.headers[":exception-type"]) == (
        "exception",
        "throttlingException",
    )


def test_an_error_has_its_message_in_its_headers():
    written = write_frame({":error-code": "Busy", ":error-message": "Later.", ":message-type": "error"}, b"")
    [event] = EVENT_STREAM.read(written)
    assert (event.name, event.payload) == ("error", {"Busy": {"message": "Later."}})
    assert EVENT_STREAM.write([event]) == [written]


def test_headers_of_every_type_are_passed_over():
    sizes = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 6: 2, 8: 8, 9: 16}
    others = b"".join(bytes([1, 65 + kind, kind]) + bytes(size) for kind, size in sizes.items())
    assert [event.payload for event in EVENT_STREAM.read(frame(others + TYPED, b""))] == [{"a": {}}]


def test_a_payload_cannot_add_members_beside_its_type():
    assert EVENT_STREAM.read(frame(TYPED, b'{},"b":{}'))[0].payload is None


@pytest.mark.parametrize(
    ("damaged", "flaw"),
    [
        (SECOND[:-1] + bytes([SECOND[-1] ^ 1]), Flaw.CHECKSUM),
        (b"\x01" + SECOND[1:], Flaw.CHECKSUM),
        (prelude(20, 10) + bytes(8), Flaw.LENGTH),
        (prelude(25 << 20, 0), Flaw.TOO_LARGE),
        (prelude(1 << 20, 129 << 10), Flaw.TOO_LARGE),
        (SECOND[:-1], Flaw.CUT),
        (SECOND[:5], Flaw.CUT),
        (frame(TYPED[:-1]), Flaw.HEADERS),
        (frame(TYPED + TYPED), Flaw.HEADERS),
        (frame(b"\x01a\x0a"), Flaw.HEADERS),
        (write_frame({":event-type": "messageStop"}, b"{}"), Flaw.UNTYPED),
        (write_frame({":message-type": "exception", ":event-type": "throttlingException"}, b"{}"), Flaw.UNTYPED),
    ],
)
def test_a_damaged_frame_says_what_is_wrong_and_costs_nothing_before_it(damaged, flaw):
    events = EVENT_STREAM.read(FIRST + damaged)
    assert [(event.payload, event.flaw) for event in events] == [(PAYLOADS[0], None), (None, flaw)]
    assert b"".join(EVENT_STREAM.write(events)) == FIRST + damaged


def test_mutated_streams_are_read_as_far_as_botocore_reads_them():
    dice = random.Random(0)
    for _ in range(2000):
        body = bytearray(FIRST + SECOND + THIRD)
        place = dice.randrange(len(body))
        body[place : place + dice.choice((0, 1, 1, 9, 999))] = dice.randbytes(dice.randrange(3))
        events = EVENT_STREAM.read(bytes(body))
        assert b"".join(event.written for event in events) == body
        sound = next((event.number for event in events if event.flaw), len(events))
        assert sound == len(by_botocore(bytes(body)))


def test_any_headers_under_good_checksums_are_read_or_reported():
    dice = random.Random(0)
    for _ in range(2000):
        headers = bytearray(TYPED)
        headers[dice.randrange(len(headers))] = dice.choice((0, 1, 6, 7, 9, 10, 255))
        [event] = EVENT_STREAM.read(frame(bytes(headers)))
        assert (event.payload is None) == (event.flaw in (Flaw.HEADERS, Flaw.UNTYPED))
