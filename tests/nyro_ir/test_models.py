"""The encoders fit a translated request to its model, and report what that cost."""

from pathlib import Path

import pytest

import nyro_ir as ir
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES

HELLO = [{"role": "user", "content": "Hello."}]
SAMPLING = {"temperature": 0.5, "top_p": 0.5}


def convert(target, model, options=None, **fields):
    body = {"model": model, "messages": HELLO, "max_completion_tokens": 40_000, **fields}
    return ir.convert_request(CHAT, target, body, options=ir.EncodeOptions(**options or {}))


@pytest.mark.parametrize(
    ("target", "model", "fields", "kept"),
    [
        (RESPONSES, "gpt-5-mini", {}, set()),
        (RESPONSES, "gpt-5.2", {}, {"temperature", "top_p"}),
        (RESPONSES, "gpt-5.2", {"reasoning_effort": "high"}, set()),
        (RESPONSES, "gpt-5.5", {"reasoning_effort": "none"}, {"temperature", "top_p"}),
        (ANTHROPIC, "claude-sonnet-4-5", {}, {"temperature"}),
        (ANTHROPIC, "claude-opus-4-8", {}, set()),
        (ANTHROPIC, "a-new-model", {}, {"temperature", "top_p"}),
        (CHAT, "gpt-5-mini", {}, {"temperature", "top_p"}),
    ],
)
def test_refused_sampling_is_dropped_and_reported_unless_the_encode_is_exact(target, model, fields, kept):
    wire = convert(target, model, **SAMPLING, **fields)
    assert wire.body.keys() & SAMPLING.keys() == kept
    assert {loss.path for loss in wire.losses} == {f"/generation/{name}" for name in SAMPLING.keys() - kept}


@pytest.mark.parametrize(
    ("target", "model", "effort", "written", "is_loss"),
    [
        (RESPONSES, "gpt-5-mini", "none", {"reasoning": {"effort": "minimal"}}, True),
        (RESPONSES, "gpt-5-mini", "xhigh", {"reasoning": {"effort": "high"}}, True),
        (RESPONSES, "gpt-5.6-sol", "max", {"reasoning": {"effort": "max"}}, False),
        (RESPONSES, "gpt-4.1", "high", {"reasoning": None}, True),
        (ANTHROPIC, "claude-opus-4-8", "high", {"thinking": {"type": "adaptive"}}, False),
        (ANTHROPIC, "claude-fable-5", "none", {"thinking": None, "output_config": {"effort": "low"}}, True),
        (GEMINI, "gemini-3.1-pro-preview", "minimal", {"thinkingConfig": {"thinkingLevel": "LOW"}}, True),
        (GEMINI, "gemini-3-flash-preview", "high", {"thinkingConfig": {"thinkingLevel": "HIGH"}}, False),
        (GEMINI, "gemini-2.5-pro", "none", {"thinkingConfig": {"thinkingBudget": 128}}, True),
    ],
)
def test_thinking_is_asked_for_as_the_model_takes_it(target, model, effort, written, is_loss):
    wire = convert(target, model, reasoning_effort=effort)
    holder = wire.body.get("generationConfig", wire.body)
    assert {key: holder.get(key) for key in written} == written
    assert [loss.path for loss in wire.losses] == ["/reasoning/effort"] * is_loss


def test_an_option_overrules_the_table():
    assert convert(RESPONSES, "gpt-5-mini", {"drop_sampling": False}, **SAMPLING).body["temperature"] == 0.5
    assert convert(RESPONSES, "gpt-5-mini", {"fit_to_model": False}, **SAMPLING).body["temperature"] == 0.5
    wire = convert(ANTHROPIC, "claude-opus-4-8", {"anthropic_thinking": "budget"}, reasoning_effort="high")
    assert wire.body["thinking"]["type"] == "enabled"


def test_there_is_one_copy_of_the_table():
    root = Path(__file__).parents[2]
    assert (root / "nyro_ir" / "models.toml").samefile(root / "golden" / "models.toml")
