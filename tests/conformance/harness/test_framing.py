from typing import get_args

import pytest

from nyro_conformance.corpus.case import Framing, Split
from nyro_conformance.harness.upstream.framing import cut, event_chunks, reframe
from nyro_conformance.transcript import read_events

STREAM = 'event: a\ndata: {"text":"é漢 and a line that is long enough to be cut"}\n\ndata: [DONE]\n\n'.encode()


@pytest.mark.parametrize("framing", get_args(Framing))
def test_a_framing_changes_the_bytes_and_not_the_events(framing):
    framed = b"".join(reframe(event_chunks(STREAM), [framing]))
    assert framed != STREAM
    assert [(event.name, event.payload, event.is_done) for event in read_events(framed)] == [
        ("a", {"text": "é漢 and a line that is long enough to be cut"}, False),
        (None, None, True),
    ]


def test_each_split_cuts_the_same_bytes_elsewhere():
    cuts = [cut(event_chunks(STREAM), split) for split in get_args(Split)]
    assert {b"".join(pieces) for pieces in cuts} == {STREAM}
    assert len(set(map(tuple, cuts))) == len(cuts)
