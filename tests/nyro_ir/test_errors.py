"""Section 9 of the specification: the fifteen kinds, from each wire and back to it."""

import json

import pytest

import nyro_ir as ir
from tests.nyro_ir import specification as spec
from tests.nyro_ir.traffic import ANTHROPIC, CHAT, GEMINI, PROTOCOLS, RESPONSES, converted, folded, sse

each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)
RETRYABLE = {"rate_limit_error", "server_error", "service_unavailable", "timeout", "model_not_available"}


def openai(status, kind, code=None, type="invalid_request_error"):
    body = {"error": {"message": "Oh no.", "type": type, "param": None, "code": code}}
    return [(protocol, status, body, kind) for protocol in (CHAT, RESPONSES)]


def anthropic(status, kind, type, message="Oh no."):
    return ANTHROPIC, status, {"type": "error", "error": {"type": type, "message": message}}, kind


def gemini(status, kind, name, message="Oh no.", **detail):
    error = {"code": status, "message": message, "status": name} | ({"details": [detail]} if detail else {})
    return GEMINI, status, {"error": error}, kind


ROWS = [
    *openai(401, "authentication_error", "invalid_api_key"),
    *openai(403, "authorization_error"),
    *openai(404, "not_found_error"),
    *openai(429, "rate_limit_error", "rate_limit_exceeded", "tokens"),
    *openai(429, "quota_exceeded", type="quota"),
    *openai(429, "quota_exceeded", "insufficient_quota"),
    *openai(402, "quota_exceeded"),
    *(row for status in (400, 413, 422) for row in openai(status, "invalid_request")),
    *(row for status in (500, 502) for row in openai(status, "server_error", type="server_error")),
    *openai(503, "service_unavailable", type="server_error"),
    *(row for status in (408, 504) for row in openai(status, "timeout")),
    *openai(400, "content_filtered", "content_filter"),
    *openai(400, "context_length_exceeded", "context_length_exceeded"),
    *(row for status in (400, 404, 503) for row in openai(status, "model_not_available", "model_not_found")),
    *openai(418, "unknown"),
    anthropic(401, "authentication_error", "authentication_error"),
    anthropic(403, "authorization_error", "permission_error"),
    anthropic(404, "not_found_error", "not_found_error"),
    anthropic(429, "rate_limit_error", "rate_limit_error"),
    anthropic(402, "quota_exceeded", "billing_error"),
    anthropic(400, "quota_exceeded", "invalid_request_error", "Your credit balance is too low."),
    anthropic(400, "invalid_request", "invalid_request_error"),
    anthropic(413, "invalid_request", "request_too_large"),
    anthropic(500, "server_error", "api_error"),
    anthropic(529, "service_unavailable", "overloaded_error"),
    anthropic(408, "timeout", "timeout_error"),
    anthropic(400, "context_length_exceeded", "context_length_exceeded"),
    anthropic(400, "context_length_exceeded", "invalid_request_error", "prompt is too long: 9 tokens > 8 maximum"),
    anthropic(404, "model_not_available", "not_found_error", "model: claude-0"),
    anthropic(418, "unknown", "teapot"),
    gemini(401, "authentication_error", "UNAUTHENTICATED"),
    gemini(400, "authentication_error", "INVALID_ARGUMENT", reason="API_KEY_INVALID"),
    gemini(403, "authorization_error", "PERMISSION_DENIED"),
    gemini(404, "not_found_error", "NOT_FOUND"),
    gemini(429, "rate_limit_error", "RESOURCE_EXHAUSTED", violations=[{"quotaId": "RequestsPerMinute"}]),
    gemini(429, "quota_exceeded", "RESOURCE_EXHAUSTED", reason="quotaExceeded"),
    gemini(429, "quota_exceeded", "RESOURCE_EXHAUSTED", violations=[{"quotaId": "RequestsPerDayPerModel"}]),
    gemini(429, "quota_exceeded", "RESOURCE_EXHAUSTED", "Quota exceeded for metric: requests, limit: 0"),
    gemini(400, "invalid_request", "INVALID_ARGUMENT"),
    gemini(500, "server_error", "INTERNAL"),
    gemini(503, "service_unavailable", "UNAVAILABLE"),
    gemini(408, "timeout", "DEADLINE_EXCEEDED"),
    gemini(400, "context_length_exceeded", "INVALID_ARGUMENT", "The input token count (9) exceeds the maximum (8)."),
    gemini(404, "model_not_available", "NOT_FOUND", "models/gemini-0 is not found for API version v1beta"),
    gemini(418, "unknown", "UNKNOWN"),
]


@pytest.mark.parametrize(("protocol", "status", "body", "kind"), ROWS)
def test_an_error_has_its_kind_and_keeps_it_toward_every_client(protocol, status, body, kind):
    error = ir.decode_error(protocol, status, body)
    assert (error.kind, error.is_retryable, error.message) == (kind, kind in RETRYABLE, body["error"]["message"])
    own = ir.encode_error(protocol, error)
    assert (own.status, own.body, own.losses) == (status, body, [])
    for target in PROTOCOLS:
        wire = ir.encode_error(target, error)
        arrived = ir.decode_error(target, wire.status, wire.content)
        # Anthropic has no error for filtered content.
        assert arrived.kind == ("invalid_request" if (target, kind) == (ANTHROPIC, "content_filtered") else kind)
        assert error.message in arrived.message


def test_there_are_fifteen_kinds_under_both_spellings():
    assert {kind.value for kind in ir.AiErrorKind} == {row[3] for row in ROWS} | {"stream_mid_error", "unexpected_eof"}
    assert len(ir.AiErrorKind) == 15
    for kind in ir.AiErrorKind:
        assert getattr(ir.AiErrorKind, kind.title().replace("_", "")) is kind


def test_a_blocked_gemini_prompt_is_filtered_content_though_its_status_is_200():
    body = {"promptFeedback": {"blockReason": "SAFETY"}}
    assert ir.decode_error(GEMINI, 200, body).kind == ir.decode_response(GEMINI, body).error.kind == "content_filtered"
    assert ir.convert_response(GEMINI, GEMINI, body).body == body
    wire = ir.convert_response(GEMINI, CHAT, body)
    assert (wire.status, wire.body["error"]["code"]) == (400, "content_filter")


@each_protocol
@pytest.mark.parametrize("body", [b"<html>Bad gateway</html>", b"\xff\xfe", b"", {"detail": "Gone", "n": 1}, [1], None])
def test_a_body_without_an_envelope_is_classified_by_its_status(protocol, body):
    error = ir.decode_error(protocol, 503, body)
    wire = ir.encode_error(protocol, error)
    assert (error.kind, wire.body["error"]["message"]) == ("service_unavailable", error.message)
    assert spec.lost(wire) == (["/extra"] if isinstance(body, dict) else [])


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "2"}, 2),
        ({"retry-after": "2", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "Wed, 21 Oct 2026 07:28:30 GMT", "date": "Wed, 21 Oct 2026 07:28:00 GMT"}, 30),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "nan"}, None),
    ],
)
@each_protocol
def test_the_delay_before_a_retry_reaches_every_client(protocol, headers, seconds):
    wire = ir.encode_error(protocol, ir.decode_error(CHAT, 429, {"error": {"message": "Slow."}}, headers=headers))
    arrived = ir.decode_error(protocol, wire.status, wire.content, headers={} if protocol == GEMINI else wire.headers)
    assert (arrived.retry_after, "retry-after" in wire.headers) == (seconds, seconds is not None)


def test_an_error_gains_its_required_members_between_chat_and_responses():
    body = {"error": {"message": "", "code": 502, "metadata": {"provider": "p"}}}
    error = ir.decode_error(CHAT, 502, body)
    assert ir.encode_error(CHAT, error).body == body
    wire = ir.encode_error(RESPONSES, error)
    assert wire.body == {"error": {"message": "", "type": "server_error", "param": None, "code": "server_error"}}
    assert (wire.status, spec.lost(wire)) == (502, ["/extra"])


def test_an_edited_kind_replaces_the_original_envelope():
    error = ir.decode_error(*ROWS[0][:3])
    error.kind = ir.AiErrorKind.RATE_LIMIT_ERROR
    wire = ir.encode_error(CHAT, error)
    assert (wire.status, wire.body["error"]["code"]) == (429, "rate_limit_exceeded")


def half_an_answer(protocol):
    encoder = ir.StreamEncoder(protocol)
    return encoder.feed(ir.ResponseLifecycle(ir.AiResponse("r", "m"))) + encoder.feed(ir.TextDelta(0, "Hal"))


FAILED = {"status": "failed", "output": [], "error": {"code": "server_error", "message": "Oh no."}}
MID_STREAM = [
    (CHAT, sse({"error": {"message": "Oh no.", "type": "server_error", "code": None}}), "server_error"),
    (CHAT, sse({"error": {"message": "Oh no.", "code": 429}}), "rate_limit_error"),
    (RESPONSES, b'event: error\ndata: {"code": "rate_limit_exceeded", "message": "Oh no."}\n\n', "rate_limit_error"),
    (RESPONSES, sse({"type": "response.error", "code": "invalid_prompt", "message": "Oh no."}), "invalid_request"),
    (RESPONSES, sse({"type": "response.failed", "response": FAILED}), "server_error"),
    (
        RESPONSES,
        sse({"type": "error", "error": FAILED["error"]}, {"type": "response.failed", "response": FAILED}),
        "server_error",
    ),
    (ANTHROPIC, b"event: error\n" + sse(anthropic(529, "", "overloaded_error")[2]), "service_unavailable"),
    (GEMINI, b'{\n "error": {"code": 500, "message": "Oh no.", "status": "INTERNAL"}\n}\n', "server_error"),
    (GEMINI, sse({"promptFeedback": {"blockReason": "OTHER", "blockReasonMessage": "Oh no."}}), "content_filtered"),
]


@pytest.mark.parametrize(("source", "ending", "cause"), MID_STREAM)
def test_an_error_in_mid_stream_is_one_failure_for_every_client(source, ending, cause):
    data = half_an_answer(source) + ending
    assert sum(isinstance(delta, ir.StreamError | ir.Done) for delta in ir.decode_stream(source, [data])) == 1
    assert folded(source, data).error.cause == cause
    for target in PROTOCOLS:
        answer = folded(target, converted(source, target, data))
        error = answer.error
        assert (error.kind, error.is_retryable, error.message) == ("stream_mid_error", cause in RETRYABLE, "Oh no.")
        assert answer.content[0].text == "Hal"


@each_protocol
@pytest.mark.parametrize("rest", [b"", b'data: {"cho'])
def test_a_cut_stream_is_an_unexpected_end_that_may_be_retried(protocol, rest):
    error = folded(protocol, half_an_answer(protocol) + rest).error
    assert (error.kind, error.is_retryable) == ("unexpected_eof", True)


def test_an_error_of_the_wire_is_written_back_as_it_came(exchanges):
    failures = [record for record in exchanges if record["response"] and record["response"]["status"] >= 400]
    assert failures
    for record in failures:
        protocol, status, body = record["protocol"], record["response"]["status"], record["response"]["body"]
        error = ir.decode_error(protocol, status, body)
        if "error" in error.extra:
            wire = ir.encode_error(protocol, error)
            sent = json.loads(body)
            # The SDKs read no message in a list, so an envelope that came in one leaves it.
            [envelope] = sent if type(sent) is list else [sent]
            assert (wire.status, wire.body) == (status, envelope), record["id"]
