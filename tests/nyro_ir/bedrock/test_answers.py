"""Bedrock's answers, streams and errors."""

import pytest
from botocore.exceptions import EventStreamError

import nyro_ir as ir
from tests.nyro_ir.bedrock.official import operation, parse_answer, parse_stream
from tests.nyro_ir.traffic import ALL_PROTOCOLS, BEDROCK, CHAT, converted, folded, frames, text_of

USAGE = {"inputTokens": 1, "outputTokens": 2, "cacheReadInputTokens": 4, "cacheWriteInputTokens": 8, "totalTokens": 15}
ENDING = ("messageStop", {"stopReason": "end_turn"}), ("metadata", {"usage": USAGE, "metrics": {"latencyMs": 3}})
LINK = {"title": "T", "sourceContent": [{"text": "S"}], "location": {"web": {"url": "https://a.test", "domain": "a"}}}
KINDS = [kind for kind in ir.AiErrorKind if kind not in ("stream_mid_error", "unexpected_eof")]


def answer(*blocks, stop="end_turn"):
    message = {"role": "assistant", "content": list(blocks)}
    return {"output": {"message": message}, "stopReason": stop, "usage": USAGE, "metrics": {"latencyMs": 3}}


def delta(index, **members):
    return "contentBlockDelta", {"contentBlockIndex": index, "delta": members, "p": "abc"}


def start(index, **members):
    return "contentBlockStart", {"contentBlockIndex": index, "start": members}


def test_the_input_count_leaves_the_cache_out_and_the_total_has_it():
    usage = ir.decode_response(BEDROCK, answer()).usage
    assert (usage.input_tokens, usage.total_tokens, usage.reported_total) == (13, 15, None)


def test_each_stop_reason_has_its_meaning():
    words = operation("Converse").output_shape.members["stopReason"].enum
    assert {word: ir.decode_response(BEDROCK, answer(stop=word)).stop_reason for word in words} == {
        **{word: word for word in ("end_turn", "tool_use", "max_tokens", "stop_sequence")},
        **dict.fromkeys(("guardrail_intervened", "content_filtered"), "content_filter"),
        **dict.fromkeys(("malformed_model_output", "malformed_tool_use"), "other"),
        "model_context_window_exceeded": "max_tokens",
    }
    invalid = ir.convert_response(BEDROCK, CHAT, answer(stop="malformed_tool_use"))
    assert invalid.body["choices"][0]["finish_reason"] == "length"


def test_a_stream_folds_to_the_answer_that_it_spells_and_is_written_back():
    call = {"toolUseId": "t", "name": "run", "type": "server_tool_use"}
    result = {"toolUseId": "t", "type": "run_result", "status": "success"}
    data = frames(
        *(delta(0, reasoningContent=piece) for piece in ({"text": "Hm."}, {"signature": "SI"}, {"signature": "G"})),
        *(delta(1, reasoningContent={"redactedContent": piece}) for piece in ("aA==", "aQ==")),
        start(2, toolUse=call),
        delta(2, toolUse={"input": '{"a":1}'}),
        start(3, toolResult=result),
        *(delta(3, toolResult=[part]) for part in ({"text": "a"}, {"json": {"b": 1}})),
        start(4, image={"format": "png"}),
        *(delta(4, image={"source": {"bytes": piece}}) for piece in ("aA==", "aQ==")),
        delta(5, citation=LINK),
        delta(5, text="So."),
        *ENDING,
    )
    whole = answer(
        {"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": "SIG"}}},
        {"reasoningContent": {"redactedContent": "aGk="}},
        {"toolUse": call | {"input": {"a": 1}}},
        {"toolResult": result | {"content": [{"text": "a"}, {"json": {"b": 1}}]}},
        {"image": {"format": "png", "source": {"bytes": "aGk="}}},
        {"citationsContent": {"content": [{"text": "So."}], "citations": [LINK]}},
    )
    response = ir.decode_response(BEDROCK, whole)
    assert folded(BEDROCK, data) == response
    assert folded(BEDROCK, converted(BEDROCK, BEDROCK, data)) == response
    assert folded(BEDROCK, *ir.encode_stream(BEDROCK, ir.unfold(response))) == response


def test_a_stream_needs_both_its_stop_reason_and_its_usage_in_either_order():
    assert folded(BEDROCK, frames(delta(0, text="Hi"), *reversed(ENDING))).error is None
    for half in ENDING:
        assert folded(BEDROCK, frames(delta(0, text="Hi"), half)).error.kind == "unexpected_eof"


def test_text_may_follow_reasoning_under_one_index():
    data = frames(delta(0, reasoningContent={"text": "Hm."}), delta(0, text="So."), *ENDING)
    assert folded(BEDROCK, data).content == [ir.Thinking("Hm.", issuer=BEDROCK), ir.Text("So.")]


@pytest.mark.parametrize("members", [{"toolUse": {"input": "{}"}}, {"toolResult": []}, {"image": {}}])
def test_a_delta_that_needs_a_start_is_refused_without_one(members):
    with pytest.raises(ir.DecodeError, match=r"/0/contentBlockIndex: .* not open"):
        folded(BEDROCK, frames(delta(0, **members)))


@pytest.mark.parametrize(
    ("status", "name", "body", "kind"),
    [
        (400, "ValidationException:http://internal.amazon.com/coral/", {"message": "No."}, "invalid_request"),
        (400, None, {"message": "The provided model identifier is invalid."}, "model_not_available"),
        (400, "ValidationException", {"message": "Input is too long for requested model."}, "context_length_exceeded"),
        (400, "ServiceQuotaExceededException", {"message": "No."}, "quota_exceeded"),
        (400, None, {"message": "No.", "__type": "com.amazon.coral#ThrottlingException"}, "rate_limit_error"),
        (403, "UnrecognizedClientException", {"message": "No."}, "authentication_error"),
        (403, None, {"message": "The security token included in the request is invalid."}, "authentication_error"),
        (403, "AccessDeniedException", {"Message": "No."}, "authorization_error"),
        (408, "ModelTimeoutException", {"message": "No."}, "timeout"),
        (424, "ModelErrorException", {"message": "No.", "resourceName": "m"}, "server_error"),
        (424, None, {"message": "No."}, "server_error"),
        (424, "ModelErrorException", {"message": "No.", "originalStatusCode": 400}, "invalid_request"),
        (429, "ModelNotReadyException", {"message": "No."}, "service_unavailable"),
        (503, "NovelException", {"message": "No."}, "service_unavailable"),
    ],
)
def test_an_error_has_its_kind_and_is_written_back_as_it_came(status, name, body, kind):
    error = ir.decode_error(BEDROCK, status, body, headers={"X-Amzn-ErrorType": name} if name else {})
    wire = ir.encode_error(BEDROCK, error)
    assert (error.kind, wire.status, wire.body, wire.losses) == (kind, status, body, [])
    assert name is None or wire.headers["x-amzn-errortype"] == name.partition(":")[0]
    for target in ALL_PROTOCOLS:
        wire = ir.encode_error(target, error)
        assert ir.decode_error(target, wire.status, wire.content, headers=wire.headers).kind == kind


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_reaches_a_bedrock_client_and_botocore_names_it(kind):
    wire = ir.encode_error(BEDROCK, ir.AiError(kind, "Oh no.", retry_after=2))
    arrived = ir.decode_error(BEDROCK, wire.status, wire.content, headers=wire.headers)
    assert (arrived.kind, arrived.retry_after) == (kind, 2)
    assert parse_answer(wire)["Error"] == {"Code": wire.headers["x-amzn-errortype"], "Message": arrived.message}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_in_mid_stream_is_one_of_the_streams_exceptions(kind):
    failure = ir.AiError(ir.AiErrorKind.STREAM_MID_ERROR, "Oh no.", cause=kind)
    data = b"".join(ir.encode_stream(BEDROCK, [ir.TextDelta(0, "Hal"), ir.StreamError(failure)]))
    arrived = folded(BEDROCK, data)
    assert (text_of(arrived), arrived.error.cause) == ("Hal", kind)
    assert converted(BEDROCK, BEDROCK, data) == data
    with pytest.raises(EventStreamError, match="Oh no") as raised:
        list(parse_stream(data))
    assert raised.value.response["Error"]["Code"] in operation("ConverseStream").get_event_stream_output().members


@pytest.mark.parametrize("status", [409, 418])
def test_an_error_of_no_known_kind_keeps_its_status(status):
    wire = ir.encode_error(BEDROCK, ir.decode_error(CHAT, status, {"error": {"message": "No."}}))
    assert (wire.status, ir.decode_error(BEDROCK, status, wire.content, headers=wire.headers).kind) == (
        status,
        "unknown",
    )


def test_an_error_from_a_proxy_is_classified_by_its_status():
    error = ir.decode_error(BEDROCK, 502, b"<html>Bad gateway</html>")
    assert (error.kind, ir.encode_error(BEDROCK, error).body) == ("server_error", {"message": error.message})


def test_a_streamed_call_with_no_arguments_has_an_input_once_it_is_folded():
    call = ir.AiResponse(content=[ir.ToolUse("c1", "now", None)], stop_reason=ir.StopReason.TOOL_USE)
    encoder = ir.StreamEncoder(BEDROCK)
    stream = b"".join(map(encoder.feed, ir.unfold(call))) + encoder.close()
    body = ir.encode_response(BEDROCK, folded(BEDROCK, stream)).body
    assert body["output"]["message"]["content"][0]["toolUse"]["input"] == {}
