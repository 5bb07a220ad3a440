"""Values that the newer SDKs have a place for arrive there, and are no losses."""

import pytest

import nyro_ir as ir

PNG = "data:image/png;base64,iVBORw0KGgo="
BREAKPOINT = {"mode": "explicit", "ttl": "12h"}


def chat(*parts):
    return {"model": "m", "messages": [{"role": "user", "content": list(parts)}]}


def image(detail):
    return {"type": "image_url", "image_url": {"url": PNG, "detail": detail}}


def lost(wire, name):
    return [loss.path for loss in wire.losses if name in loss.path]


def test_a_cache_breakpoint_goes_between_openais_protocols_and_to_no_other():
    body = chat({"type": "text", "text": "Hi.", "prompt_cache_breakpoint": BREAKPOINT})
    there = ir.convert_request("openai-chat", "openai-responses", body)
    assert there.body["input"][0]["content"][0]["prompt_cache_breakpoint"] == BREAKPOINT
    assert lost(there, "breakpoint") == []
    assert ir.convert_request("openai-responses", "openai-chat", there.body).body["messages"] == body["messages"]
    elsewhere = ir.convert_request("openai-chat", "anthropic", body)
    assert b"breakpoint" not in elsewhere.content
    assert lost(elsewhere, "breakpoint")


@pytest.mark.parametrize(
    ("details", "resolution", "losses"),
    [
        (["low", "low"], "MEDIA_RESOLUTION_LOW", 0),
        (["high"], "MEDIA_RESOLUTION_HIGH", 0),
        (["low", "high"], "MEDIA_RESOLUTION_HIGH", 1),
        (["low", None], None, 1),
        ([None], None, 0),
    ],
)
def test_images_share_the_highest_resolution_that_any_asks_for(details, resolution, losses):
    wire = ir.convert_request("openai-chat", "gemini", chat(*map(image, details)))
    assert wire.body.get("generationConfig", {}).get("mediaResolution") == resolution
    assert len(lost(wire, "detail")) == losses


def test_a_request_for_a_summary_becomes_anthropics_display():
    body = {"model": "m", "input": "Hi.", "reasoning": {"effort": "high", "summary": "auto"}}
    wire = ir.convert_request("openai-responses", "anthropic", body)
    assert (wire.body["thinking"]["display"], lost(wire, "summary")) == ("summarized", [])


@pytest.mark.parametrize(
    ("target", "ending"),
    [
        ("openai-chat", b'"finish_reason":"length"'),
        ("openai-responses", b'"status":"incomplete"'),
        ("anthropic", b'"stop_reason":"schema_enforcement_failed"'),
    ],
)
def test_a_malformed_call_does_not_end_as_one_to_run(target, ending):
    content = {"role": "model", "parts": [{"functionCall": {"name": "pay", "args": {}}}]}
    body = {"candidates": [{"content": content, "finishReason": "MALFORMED_FUNCTION_CALL"}]}
    assert ending in ir.convert_response("gemini", target, body).content
