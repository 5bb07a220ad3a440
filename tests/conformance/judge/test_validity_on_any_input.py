"""No message, however malformed, makes a rule raise, and none that has lost its substance passes."""

import pytest

from nyro_conformance.judge.validity.defects import answer_defects, error_defects, request_defects, stream_defects
from nyro_conformance.judge.validity.streams import ending
from nyro_conformance.pointers import nodes
from nyro_conformance.protocols.registry import spec_of
from nyro_ir.protocol import Protocol
from tests.conformance.judge.valid_wire import ANSWERS, ERRORS, GONE, PATHS, REQUESTS, STREAMS, as_stream, changed

ODD = [GONE, None, True, -1, 1.5, 10**30, "", "\ud800", [], [[]], [None], {}, {"type": []}, {"type": {}, "role": {}}]


def oddities(value):
    return (changed(value, (pointer, odd)) for pointer, _ in nodes(value) if pointer for odd in ODD)


def share_found(found):
    return sum(map(bool, found)) / len(found)


@pytest.mark.parametrize("protocol", Protocol)
def test_every_value_of_a_body_can_be_replaced_by_any_other(protocol):
    requests = oddities(REQUESTS[protocol])
    assert (
        share_found(
            [request_defects(protocol, body, path=PATHS[protocol], headers={}, all_headers=False) for body in requests]
        )
        > 0.7
    )
    assert share_found([answer_defects(protocol, body) for body in oddities(ANSWERS[protocol])]) > 0.6
    assert share_found([error_defects(protocol, body) for body in oddities(ERRORS[protocol])]) > 0.7


@pytest.mark.parametrize("protocol", Protocol)
def test_every_value_of_a_stream_can_be_replaced_by_any_other(protocol):
    streams = (payloads for payloads in oddities(STREAMS[protocol]) if all(type(p) in (dict, str) for p in payloads))
    events = (spec_of(protocol).framings[0].read(as_stream(protocol, payloads)) for payloads in streams)
    assert share_found([stream_defects(protocol, each) or not ending(protocol, each).finished for each in events]) > 0.6


@pytest.mark.parametrize("protocol", Protocol)
@pytest.mark.parametrize("body", ODD[1:], ids=ascii)
def test_a_body_that_is_not_a_message_is_a_must(protocol, body):
    assert request_defects(protocol, body, path="", headers={}, all_headers=False)[0].rule.level == "must"
    assert answer_defects(protocol, body)[0].rule.level == "must"
