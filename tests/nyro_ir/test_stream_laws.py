"""The stream laws, on every golden and recorded stream and toward every protocol."""

import random

import pytest

import nyro_ir as ir
from nyro_conformance.judge.validity.streams import check_stream
from nyro_conformance.protocols.registry import spec_of, specs
from tests.nyro_ir.traffic import (
    ALL_PROTOCOLS,
    ANTHROPIC,
    BEDROCK,
    CHAT,
    GEMINI,
    RESPONSES,
    breaches,
    calls_of,
    converted,
    folded,
    text_of,
    thinking_of,
)

each_target = pytest.mark.parametrize("target", ALL_PROTOCOLS)
STOPS_ALIKE = {"stop_sequence": "end_turn", "pause_turn": "end_turn", "refusal": "content_filter"}
# By these a vendor says that the output is invalid, so it must not arrive as a turn that ended well.
INVALID_OUTPUT = {
    "MALFORMED_FUNCTION_CALL",
    "MALFORMED_RESPONSE",
    "UNEXPECTED_TOOL_CALL",
    "schema_enforcement_failed",
    "malformed_model_output",
    "malformed_tool_use",
}
# These APIs tell these kinds from other bad requests only by the wording, so a message that lacks it is opened with it.
OPENINGS = {
    (ANTHROPIC, "context_length_exceeded"): "prompt is too long: ",
    (GEMINI, "context_length_exceeded"): "The input token count is too large: ",
    (BEDROCK, "context_length_exceeded"): "Input is too long for requested model. ",
    (BEDROCK, "content_filtered"): "Blocked by content filtering policy. ",
}


def pieces(data, seed):
    """Single bytes for a short stream, and pieces of random lengths for a long one."""
    lengths, start = random.Random(seed), 0
    while start < len(data):
        end = start + (1 if len(data) < 3000 else lengths.randint(1, 200))
        yield data[start:end]
        start = end


def test_folding_gives_the_same_however_the_bytes_are_cut(wire_streams):
    def differs(stream):
        return folded(stream.protocol, *pieces(stream.data, stream.id)) != folded(stream.protocol, stream.data)

    assert breaches(wire_streams, differs) == {}


def test_a_stream_written_back_to_its_own_protocol_folds_to_the_same(wire_streams):
    def differences(stream):
        before = folded(stream.protocol, stream.data)
        after = folded(stream.protocol, converted(stream.protocol, stream.protocol, stream.data))
        if is_cut(before):
            # The cut is written as an error event, which the stream did not have.
            return (after.content, after.error.message) != (before.content, before.error.message)
        if before.stop_reason and not before.raw_stop_reason:
            # Some hosts send no finish reason, and the grammar makes us write one.
            before.raw_stop_reason = "tool_calls" if calls_of(before) else "stop"
        return before != after and [
            name for name in before.__struct_fields__ if getattr(before, name) != getattr(after, name)
        ]

    assert breaches(wire_streams, differences) == {}


def is_cut(response):
    return response.error is not None and response.error.kind == "unexpected_eof"


def as_far_as_it_can_say(target, response):
    """The meaning, without what the target's wire has no words for."""
    meant = meaning(response)
    has_unfinished_call = any(arguments is None for _, arguments in meant["calls"])
    if is_cut(response):
        meant["failure"] = "server_error", response.error.message
    elif response.error and response.error.root_kind == "content_filtered" and target == ANTHROPIC:
        meant["failure"] = "invalid_request", response.error.message
    if meant["stop"] == "other" and target in (CHAT, ANTHROPIC, BEDROCK) and response.vendor.protocol != target:
        if response.raw_stop_reason not in INVALID_OUTPUT:
            meant["stop"] = "end_turn"
        elif target == CHAT:
            meant["stop"] = "max_tokens"
    if has_unfinished_call and target == GEMINI:
        # Its arguments are an object, so a call is sent whole or not at all.
        meant["calls"] = [call for call in meant["calls"] if call[1] is not None]
    if response.error and (target == BEDROCK or (has_unfinished_call and target == ANTHROPIC)):
        # Late counts need a `metadata` or a `message_delta`, which would have to end what came as if it were whole.
        del meant["counts"]
    return meant


def meaning(response):
    return {
        "text": text_of(response),
        "thinking": thinking_of(response),
        "calls": calls_of(response),
        "stop": None if response.error else STOPS_ALIKE.get(response.stop_reason, response.stop_reason),
        "counts": (response.usage.input_tokens or 0, response.usage.output_tokens or 0),
        "failure": response.error and (response.error.root_kind, response.error.message),
    }


@pytest.mark.parametrize("target", [spec.protocol for spec in specs()])
def test_a_converted_stream_meets_the_grammar_and_folds_to_the_same_meaning(wire_streams, target):
    def differences(stream):
        data = converted(stream.protocol, target, stream.data)
        before, after = (
            as_far_as_it_can_say(target, folded(stream.protocol, stream.data)),
            meaning(folded(target, data)),
        )
        if before["failure"] and target == RESPONSES and b'"usage":{' in data:
            # The counts are in `response.failed`, after the error at which a decoder stops.
            final = ir.decode_response(target, ir.jsonio.loads(data.rpartition(b"data: ")[2])["response"])
            after["counts"] = meaning(final)["counts"]
        if before["failure"] and stream.protocol != target:
            kind, message = before["failure"]
            if after["failure"] == (kind, OPENINGS.get((target, kind), "") + message):
                after["failure"] = before["failure"]
        events = spec_of(ir.Protocol(target)).framings[0].read(data)
        broken = [violation.rule.id for violation in check_stream(ir.Protocol(target), events)]
        return broken + [(name, before[name], after[name]) for name in before if before[name] != after[name]]

    assert breaches(wire_streams, differences) == {}


@each_target
def test_text_leaves_as_soon_as_it_arrives(wire_streams, target):
    def held_back(stream):
        encoder, open_blocks, held = ir.StreamEncoder(target), [], []
        for delta in ir.decode_stream(stream.protocol, [stream.data]):
            written = encoder.feed(delta)
            if isinstance(delta, ir.ItemStart) and delta.choice == 0:
                open_blocks.append(delta.index)
            elif isinstance(delta, ir.ItemDone) and delta.index in open_blocks:
                open_blocks.remove(delta.index)
            elif isinstance(delta, ir.TextDelta) and open_blocks[:1] == [delta.index] and not written:
                held.append(delta)
        return held

    assert breaches(wire_streams, held_back) == {}


@each_target
def test_a_cut_stream_never_ends_as_a_success(wire_streams, target):
    endings = (b'"finish_reason":"', b'"finish_reason": "', b"[DONE]", b"finishReason", b"message_stop")
    endings += (b"response.completed", b"response.incomplete", b"messageStop")

    def succeeds(stream):
        end = min((place for ending in endings if (place := stream.data.find(ending)) >= 0), default=len(stream.data))
        cuts = (random.Random(stream.id).randrange(min(end, 20_000)), *([end] if end < 20_000 else []))
        outputs = [converted(stream.protocol, target, stream.data[:cut]) for cut in cuts]
        return [
            cut
            for cut, output in zip(cuts, outputs, strict=True)
            if folded(target, output).error is None or any(ending in output for ending in endings)
        ]

    assert breaches(wire_streams, succeeds) == {}


def test_unfolding_an_answer_gives_a_stream_that_folds_back_to_it(wire_answers):
    def differs(answer):
        whole = answer.decode()
        again = ir.fold(ir.unfold(whole, piece_length=50))
        return (again.content, again.usage, again.stop_reason) != (whole.content, whole.usage, whole.stop_reason)

    assert breaches(wire_answers, differs) == {}
