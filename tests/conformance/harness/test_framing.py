from typing import get_args

import pytest

from nyro_conformance import framing
from nyro_conformance.corpus.case import Framing, Split
from nyro_conformance.framing import SSE
from nyro_conformance.harness.upstream.playback import Playback
from nyro_conformance.harness.upstream.splits import cut
from nyro_conformance.harness.upstream.sse_variants import with_variants

STREAM = 'event: a\ndata: {"text":"é漢 and a line that is long enough to be cut"}\n\ndata: [DONE]\n\n'.encode()


@pytest.mark.parametrize("variant", get_args(Framing))
def test_a_variant_changes_the_bytes_and_not_the_events(variant):
    framed = b"".join(with_variants(SSE, SSE.split(STREAM), [variant]))
    assert framed != STREAM
    assert [(event.name, event.payload, event.is_done) for event in SSE.read(framed)] == [
        ("a", {"text": "é漢 and a line that is long enough to be cut"}, False),
        (None, None, True),
    ]


def test_each_split_cuts_the_same_bytes_elsewhere():
    cuts = [cut(SSE.split(STREAM), split) for split in get_args(Split)]
    assert {b"".join(pieces) for pieces in cuts} == {STREAM}
    assert len(set(map(tuple, cuts))) == len(cuts)


class LengthPrefixed(framing.Framing):
    name = "frames"
    content_type = "application/octet-stream"

    def looks_like(self, body):
        return False

    def read(self, body):
        frames = []
        while body:
            frames.append(body[1 : 1 + body[0]])
            body = body[1 + body[0] :]
        return framing.events_of(frames)

    def write(self, events):
        return [bytes([len(event.data)]) + event.data for event in events]


def test_an_edit_keeps_the_lengths_of_a_binary_framing_right():
    binary = LengthPrefixed()
    chunks = binary.split(b'\x0a{"id":"a"}\x02{}')
    edited = Playback(200, {}, chunks, binary).edited(lambda text: text.replace(b'"a"', b'"longer"'))
    assert edited.payloads() == [{"id": "longer"}, {}]


def test_the_variants_of_sse_leave_another_framing_alone():
    chunks = framing.JSON_ARRAY.write(framing.events_of([{}, {}]))
    assert with_variants(framing.JSON_ARRAY, chunks, get_args(Framing)) == chunks
