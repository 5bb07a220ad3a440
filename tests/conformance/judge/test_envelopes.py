import pytest

from nyro_conformance.judge.validity.defects import error_defects
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol
from tests.conformance.judge.valid_wire import ERRORS


def broken_by(protocol, body):
    return [found.rule.id for found in error_defects(protocol, body)]


@pytest.mark.parametrize("protocol", Protocol)
def test_an_error_in_its_own_envelope_has_no_finding(protocol):
    assert broken_by(protocol, ERRORS[protocol]) == []


@pytest.mark.parametrize(("client", "other"), [(GEMINI, CHAT), (GEMINI, ANTHROPIC), (CHAT, GEMINI)])
def test_an_envelope_that_lacks_what_the_sdk_reads_is_malformed(client, other):
    assert broken_by(client, ERRORS[other]) == ["error.envelope.malformed"]


def test_only_a_type_left_out_is_a_lesser_finding_unless_the_keys_are_another_protocols():
    error = ERRORS[CHAT]["error"]
    assert broken_by(ANTHROPIC, {"error": error}) == ["schema.error.declared-member"]
    assert broken_by(ANTHROPIC, {"error": {**error, "param": None, "code": None}}) == ["error.envelope.malformed"]


@pytest.mark.parametrize("client", [CHAT, RESPONSES])
def test_anthropics_envelope_is_readable_to_openai_but_foreign(client):
    assert broken_by(client, ERRORS[ANTHROPIC]) == ["error.envelope.foreign"]


@pytest.mark.parametrize("body", [None, "Bad Gateway", [], {"error": "No."}, {"detail": "No."}])
@pytest.mark.parametrize("protocol", Protocol)
def test_a_body_with_no_envelope_is_one_finding(protocol, body):
    assert broken_by(protocol, body) == ["error.envelope.malformed"]


def test_gemini_may_put_its_error_in_the_array_of_a_stream():
    assert broken_by(GEMINI, [ERRORS[GEMINI]]) == []
