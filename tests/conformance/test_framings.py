import random

import pytest

from nyro_conformance.framing import JSON_ARRAY, SSE, Flaw, events_of, find_framing, sse
from nyro_ir.exceptions import DecodeError
from nyro_ir.framing import sse as tolerant

PAYLOADS = [{"type": "a", "text": "x\u2028y"}, {"type": "b"}]


@pytest.mark.parametrize("framing", [SSE, JSON_ARRAY], ids=repr)
def test_what_is_written_is_read_back(framing):
    events = events_of(PAYLOADS, named=framing is SSE)
    chunks = framing.write(events)
    assert len(chunks) == len(events)
    assert [event._replace(written=b"") for event in framing.read(b"".join(chunks))] == events


@pytest.mark.parametrize(
    ("framing", "body", "said"),
    [
        (SSE, b'data: {}\n\n{"a":\n1}\n\n', [(False, None), (False, Flaw.BARE)]),
        (SSE, b'data: {}\n\ndata: {"a', [(False, None), (True, None)]),
        (JSON_ARRAY, b"[{},\r\n{}", [(False, None), (False, Flaw.UNCLOSED)]),
    ],
)
def test_a_reader_says_what_is_wrong_and_a_writer_keeps_it(framing, body, said):
    events = framing.read(body)
    assert [(event.unterminated, event.flaw) for event in events] == said
    assert b"".join(framing.write(events)) == body


@pytest.mark.parametrize("body", [b'[{},{"a', b"[{} {}]", b"[{}]]"])
def test_a_malformed_array_is_one_unreadable_event(body):
    assert [(event.data, event.payload, event.flaw) for event in JSON_ARRAY.read(body)] == [
        (body, None, Flaw.MALFORMED)
    ]


@pytest.mark.parametrize(
    ("body", "content_type", "framing"),
    [
        (b"data: {}\n\n", "application/json", SSE),
        (b" [{}]", "text/event-stream", JSON_ARRAY),
        (b"", "Text/Event-Stream; charset=utf-8", SSE),
        (b"{}", "text/event-stream", None),
        (b"<html>", "application/json", None),
    ],
)
def test_the_bytes_count_for_more_than_the_content_type(body, content_type, framing):
    assert find_framing((SSE, JSON_ARRAY), body, content_type) is framing


def test_an_event_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(sse, "MAX_BYTES", 20)
    assert len(SSE.read(b"data: 0123456789\n\n" * 3)) == 3
    with pytest.raises(DecodeError, match="larger than the limit"):
        SSE.read(b"data: 0123456789\n" * 3)


def test_the_judge_and_the_codecs_find_the_same_events():
    pieces = [b"data:", b"data", b"event: e", b" ", b"{}", b":", b"x", b"\n", b"\n", b"\r", b"\r\n", b"\xef\xbb\xbf"]
    choose = random.Random(0).choices
    for _ in range(2000):
        body = b"".join(choose(pieces, k=12))
        assert b"".join(one.written + one.trailing for one in SSE.read(body)) in (body, b"")
        ours = [(one.name, one.data, one.flaw is Flaw.BARE, one.unterminated) for one in SSE.read(body)]
        assert ours == [(one.name, one.data, one.bare, one.unterminated) for one in tolerant.parse(body)], body
