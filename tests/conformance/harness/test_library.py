"""Conversion functions, judged with no server."""

import itertools
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

import nyro_ir as ir
from nyro_conformance.exceptions import SetupError
from nyro_conformance.results import Outcome
from tests.conformance.own_library import OURS


def without_temperature(source, target, body):
    request = ir.decode_request(source, body)
    request.generation.temperature = None
    return ir.encode_request(target, request).body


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


def _raising(source, target, chunks, say):
    deltas = list(ir.decode_stream(source, chunks))
    if error := ir.fold(deltas).error:
        raise ValueError(say(error))
    return ir.encode_stream(target, deltas)


RAISES_THE_ERROR = replace(OURS, stream=lambda *given: _raising(*given, lambda error: f"Failed: {error.message}"))
RAISES_ANOTHER = replace(OURS, stream=lambda *given: _raising(*given, lambda _: "Unknown event"))


@pytest.mark.parametrize(("library", "rules"), [("RAISES_THE_ERROR", []), ("RAISES_ANOTHER", ["error.stream.dropped"])])
def test_a_library_may_raise_an_error_of_the_stream_in_its_own_words(run_plan, library, rules):
    (result,) = run_plan(f"python:{__name__}:{library}", ["failures/bad-key-before-text"], ["anthropic:openai-chat"])
    assert [finding.rule for finding in result.findings] == rules


def fitted_to_the_model(source, target, body):
    """As libraries do, it tells by the start of a name which models take no temperature."""
    is_refused = body["model"].startswith(("gpt-5", "claude-sonnet-4-5") if "top_p" in body else "gpt-5")
    return (without_temperature if is_refused else OURS.request)(source, target, body)


FITTING = replace(OURS, request=fitted_to_the_model)


@pytest.mark.parametrize(
    ("case", "route"),
    [("temperature-zero", "anthropic:openai-chat"), ("temperature-and-top-p", "openai-chat:anthropic")],
)
def test_a_library_is_not_led_to_drop_a_setting_by_the_name_of_our_model(run_plan, case, route):
    results = run_plan(f"python:{__name__}:FITTING", [f"settings/{case}"], [route])
    assert {result.outcome for result in results} == {Outcome.PASS}


def test_a_library_is_not_asked_to_turn_a_body_into_a_stream(run_plan):
    results = run_plan(f"python:{__name__}:OURS", ["transport/other-mode"], ["anthropic:openai-chat"])
    assert {(result.outcome, result.reason) for result in results} == {(Outcome.UNSUPPORTED, "the case needs a server")}


@pytest.mark.parametrize("reference", ["no_such_module:X", "json:loads", "json"])
def test_a_wrong_reference_is_a_set_up_error(run_plan, reference):
    with pytest.raises(SetupError, match=reference):
        run_plan(f"python:{reference}")


def test_a_module_that_exits_as_it_is_loaded_is_no_pass(nyro, tmp_path, monkeypatch):
    (tmp_path / "leaves_at_once.py").write_text("raise SystemExit(0)")
    monkeypatch.syspath_prepend(tmp_path)
    done = nyro("run", "--target", "python:leaves_at_once:LIBRARY")
    assert (done.status, "cannot be loaded" in done.err) == (2, True)


EXITING = replace(OURS, response=lambda *_: sys.exit(0))
EXITING_IN_STREAM = replace(OURS, stream=lambda *_: sys.exit(0))
ENDLESS = replace(OURS, stream=lambda *_: itertools.repeat(bytes(1 << 20)))
TEXTUAL = replace(OURS, stream=lambda *_: ["data: {}\n\n"])


@pytest.mark.parametrize(
    ("library", "mode", "said"),
    [
        ("EXITING", "json", "called sys.exit(0)"),
        ("EXITING_IN_STREAM", "stream", "called sys.exit(0)"),
        ("ENDLESS", "stream", "longer than the limit of 64 MiB"),
        ("TEXTUAL", "stream", "gave a chunk of type str"),
    ],
)
def test_a_function_that_breaks_the_contract_costs_a_finding(run_plan, library, mode, said):
    (result,) = run_plan(f"python:{__name__}:{library}", ["text/hello"], ["anthropic:gemini"], mode)
    assert [(finding.rule, said in finding.message) for finding in result.findings] == [("converter.broken", True)]


RAISING = replace(OURS, stream=lambda *_: {}["delta"])


def test_why_a_stream_was_refused_is_shown(nyro):
    done = nyro("show", "text/hello", "--route", "anthropic:gemini", "--target", f"python:{__name__}:RAISING")
    assert (done.status, "converter-refused: KeyError('delta')" in done.out) == (1, True)


def test_a_fuzzed_library_has_no_curl_command_in_its_bug_report(nyro, tmp_path):
    target, saved = f"python:{__name__}:RAISING", tmp_path / "report.json"
    nyro(
        "fuzz", "--target", target, "--route", "anthropic:gemini", "--examples", 1, "--save", tmp_path, "--json", saved
    )
    page = nyro("show", "--cause", "response.*", "--report", saved, "--markdown").out
    assert ("## To reproduce it" in page, "curl" in page) == (True, False)


def test_a_second_signal_stops_a_function_that_never_returns():
    script = (
        "import time\n"
        "from nyro_conformance.cli.running import stop_of\n"
        "async def stuck():\n"
        "    while True: print(flush=True); time.sleep(0.05)\n"
        "raise SystemExit(repr(stop_of(stuck())))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            for number in (signal.SIGTERM, signal.SIGINT):
                process.stdout.readline()
                process.send_signal(number)
            assert process.communicate(timeout=10)[1].endswith(b"KeyboardInterrupt()\n")
        finally:
            process.kill()
