import json

import pytest

from nyro_conformance.judge.evidence import present
from nyro_conformance.reports.bodies import Body, legs, pinpoint
from nyro_conformance.reports.detail import explain, print_check
from nyro_conformance.results import Message
from nyro_conformance.rules import MUST, Rule
from tests.conformance.reports.sample import PICTURE, changed_greeting, check, printed, turn

CHANGED = Rule("request.tale.changed", MUST, "", "")


def lines_of(text):
    return Body(Message("gateway", "client", {}, text)).lines


def test_check(text_snapshot):
    assert printed(print_check, changed_greeting()) == text_snapshot


def test_bodies_in_two_protocols_are_not_compared_whole():
    result = changed_greeting()
    result.route = "anthropic:gemini"
    assert "What the gateway changed" not in printed(print_check, result)


def test_a_rule_of_this_release_is_given_with_its_source():
    assert "\n  source    " in printed(print_check, check("a/x", "request.text.lost"))


def test_values_that_the_finding_shortened_are_compared_whole():
    sent, received = ({"tale": {"start": start, "middle": "la " * 200, "end": end}} for start, end in ("ab", "cd"))
    result = check("a/x", outcome="fail")
    result.findings = [present(CHANGED("Changed.", sent=sent["tale"], received=received["tale"]), sent, received)]
    result.messages = turn(sent, received, {}, {})
    assert 'differs   /end changed from "b" to "d"' in printed(print_check, result)


def test_a_finding_is_placed_in_the_turn_that_holds_its_value():
    bodies = [Body(message) for word in ("one", "two") for message in turn({"say": word}, {}, {"say": "x"}, {})]
    pairs = legs(bodies)
    assert [leg.name for leg in pairs] == ["request, turn 1", "answer, turn 1", "request, turn 2", "answer, turn 2"]
    for word, body in (("one", bodies[0]), ("two", bodies[4])):
        assert pinpoint(present(CHANGED("", sent=word), {"say": word}), pairs) == ((body, "/say"), None)


def test_a_gateway_that_answered_by_itself_has_two_messages():
    result = changed_greeting()
    del result.messages[1:3]
    assert "== 2. gateway → client ==" in printed(print_check, result)


def test_long_base64_is_shortened_and_still_tells_two_files_apart():
    one, other = (lines_of(json.dumps(PICTURE + end))[0] for end in "AB")
    assert one != other
    assert len(one) < 100


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("", []),
        ("<h1>Bad\r\nGateway", [r"<h1>Bad\r", "Gateway"]),
        ('{"cut": [1,\n2', ['{"cut": [1,', "2"]),
        ("[12345678901234567890123]", ["[", "  12345678901234567890123", "]"]),
        ('data: {"a": 1}\r\n\r\ndata: [DONE]', ['{"a":1}', "[DONE]  (no blank line ends it)"]),
    ],
)
def test_any_body_can_be_read(body, lines):
    assert lines_of(body) == lines


def test_an_explanation_follows_json_and_not_python():
    assert explain({"a": 1, "b/c": True}, {"a": 1.0, "b/c": 1}) == ["/b~1c changed from true to 1"]


def test_two_long_texts_are_shown_where_they_part():
    (line,) = explain("la " * 900 + "day", "la " * 900 + "night")
    assert line.endswith('night"')
    assert len(line) < 250


def test_the_deepest_json_allowed_gets_an_answer():
    assert len(explain(*(json.loads("[" * 255 + digit + "]" * 255) for digit in "12"))) == 1
