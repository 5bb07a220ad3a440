"""Conversion functions, judged with no server."""

from dataclasses import replace

import pytest

import nyro_ir as ir
from nyro_conformance.exceptions import SetupError
from nyro_conformance.harness.library import Library
from nyro_conformance.results import Outcome


def error(source, target, status, body):
    wire = ir.encode_error(target, ir.decode_error(source, status, body))
    return wire.status, wire.body


def without_temperature(source, target, body):
    request = ir.decode_request(source, body)
    request.generation.temperature = None
    return ir.encode_request(target, request).body


OURS = Library(
    "ours",
    lambda *message: ir.convert_request(*message).body,
    lambda *message: ir.convert_response(*message).body,
    ir.convert_stream,
    error,
)
FORGETFUL = replace(OURS, request=without_temperature, stream=None)


def test_our_own_functions_pass(run_plan):
    cases = ["tools/parallel-calls", "errors/rate-limit", "failures/cut-in-text", "turns/anthropic-thinking-then-call"]
    results = run_plan(f"python:{__name__}:OURS", cases)
    assert len(results) > 80
    assert [(one.key, one.findings, one.reason) for one in results if one.outcome != Outcome.PASS] == []


def test_a_faulty_function_fails_and_a_missing_one_is_unsupported(run_plan):
    plain, streamed = run_plan(f"python:{__name__}:FORGETFUL", ["settings/temperature-zero"], ["anthropic:gemini"])
    assert [finding.rule for finding in plain.findings] == ["request.setting.lost"]
    assert (streamed.outcome, streamed.reason) == (Outcome.UNSUPPORTED, "the library has no function for streams")


def no_stream(source, target, chunks):
    raise NotImplementedError


UNFINISHED = replace(OURS, stream=no_stream)


def test_a_stream_that_is_not_implemented_is_unsupported(run_plan):
    results = run_plan(f"python:{__name__}:UNFINISHED", ["text/hello"], ["anthropic:*mini"])
    assert [result.outcome for result in results] == [Outcome.PASS, Outcome.UNSUPPORTED]


def fitted_to_the_model(source, target, body):
    """As libraries do, it tells by the start of a name which models take no temperature."""
    return (without_temperature if body["model"].startswith("gpt-5") else OURS.request)(source, target, body)


FITTING = replace(OURS, request=fitted_to_the_model)


def test_a_library_is_not_led_to_drop_a_setting_by_the_name_of_our_model(run_plan):
    results = run_plan(f"python:{__name__}:FITTING", ["settings/temperature-zero"], ["anthropic:openai-chat"])
    assert {result.outcome for result in results} == {Outcome.PASS}


@pytest.mark.parametrize("reference", ["no_such_module:X", "json:loads", "json"])
def test_a_wrong_reference_is_a_set_up_error(run_plan, reference):
    with pytest.raises(SetupError, match=reference):
        run_plan(f"python:{reference}")
