import pytest

from nyro_conformance.judge.evidence import SECOND_TURN, WITHOUT_QUIRK, Finding
from nyro_conformance.reports.bodies import Body, legs
from nyro_conformance.reports.marks import marks_of
from nyro_conformance.rules import MUST
from tests.conformance.reports.sample import events, turn

REQUEST, RESPONSE = "request.text.lost", "response.text.lost"
STREAM = events({"type": "start"}, {"type": "text", "sign": "a long signature"}, {"type": "stop"})


def marked(messages, rule, message="Wrong.", **fields):
    """The number of each marked message, from 0, with its marked lines."""
    bodies = [Body(one) for one in messages]
    return {
        bodies.index(body): [body.head[line] for line in head] + [body.lines[line].strip() for line in lines]
        for body, lines, head in marks_of(Finding(rule, MUST, message, **fields), legs(bodies))
    }


@pytest.mark.parametrize("value", [None, '"in the terms of the judge"'])
def test_a_pointer_is_enough(value):
    messages = turn({}, {}, STREAM, STREAM)
    assert marked(messages, RESPONSE, received=value, received_at="/0/type") == {3: ['start  {"type":"start"}']}


@pytest.mark.parametrize(
    ("rule", "message", "number"),
    [(REQUEST, "", 0), (RESPONSE, "", 2), (REQUEST, SECOND_TURN, 4), (RESPONSE, SECOND_TURN, 6)],
)
def test_a_value_that_every_message_holds_is_marked_on_the_rules_side_and_in_its_turn(rule, message, number):
    messages = 2 * turn(*[{"model": "m"}] * 4)
    assert marked(messages, rule, message, sent='"m"', sent_at="/model") == {number: ['"model": "m"']}


def test_a_finding_of_another_try_marks_only_what_these_messages_hold_too():
    messages = turn({}, {}, {"end": "call"}, {"end": "length"})
    values = {"sent": '"call"', "sent_at": "/end", "received": '"stop"', "received_at": "/end"}
    assert marked(messages, RESPONSE, WITHOUT_QUIRK, **values) == {2: ['"end": "call"']}


def test_a_missing_member_marks_the_object_that_lacks_it():
    messages = turn({}, {"tool": {}, "x": 1}, {}, {})
    assert marked(messages, REQUEST, received_at="/tool/name") == {1: ['"tool": {},']}


@pytest.mark.parametrize("value", ['"a long signature"', '"a long sig…', '{"our_word":"a long signature"}'])
def test_a_value_without_a_pointer_is_sought(value):
    assert marked(turn({}, {}, STREAM, {}), RESPONSE, sent=value) == {
        2: ['text  {"type":"text","sign":"a long signature"}']
    }


def test_a_short_value_is_not_sought():
    assert marked(turn({"stream": True}, {}, {}, {}), REQUEST, sent="true") == {}


def test_a_lost_header_is_marked():
    messages = turn({}, {}, {}, {}, status=429)
    messages[2].headers = {"retry-after": "2"}
    assert marked(messages, "error.retry-after.lost", sent='{"retry-after":"2"}') == {2: ["retry-after: 2"]}


def test_a_fault_of_the_whole_answer_marks_its_status_or_its_last_event():
    found = marked(turn({}, {}, STREAM, {}), "error.stream.cut-hidden")
    assert found == {2: ['stop  {"type":"stop"}'], 3: ["HTTP 200"]}


def test_an_answer_that_is_not_json_is_marked_at_its_status():
    messages = turn({}, {}, {}, "<html>\n\n</html>", status=502)
    assert marked(messages, "error.envelope.malformed", received_at="") == {3: ["HTTP 502"]}
