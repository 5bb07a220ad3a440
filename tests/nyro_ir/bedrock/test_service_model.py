"""The codec against botocore: its service model, its validator and its parser."""

import json
import random

import pytest
from botocore.exceptions import EventStreamError

import nyro_ir as ir
from nyro_ir.homing import table
from tests.nyro_ir.bedrock.official import examples, operation, outside_the_model, parse_answer, parse_stream, refusals
from tests.nyro_ir.traffic import (
    ALL_PROTOCOLS,
    BEDROCK,
    at,
    body_of,
    breaches,
    calls_of,
    canonical,
    converted,
    folded,
    foreign_to,
    leaves,
    text_of,
)

PATH = "/model/m/converse"
# A call has the name that the client declared, and Bedrock itself gives it a type that its model lacks.
AS_THEY_CAME = ("/toolUse/name", "/toolUse/type")
ODD_VALUES = [None, "", "x", 0, 1.0, True, [], {}, [None], [{}], {"text": "x"}]


@pytest.fixture(scope="module")
def requests():
    bodies = examples(operation("ConverseStream").input_shape)
    return [{"messages": []} | {key: value for key, value in body.items() if key != "modelId"} for body in bodies]


@pytest.fixture(scope="module")
def answers():
    return [body for body in examples(operation("Converse").output_shape) if "trace" not in body]


def test_every_field_of_the_service_model_has_a_home():
    rows, converse = table(BEDROCK), operation("Converse")
    paths = set()
    for name in ("Converse", "ConverseStream"):
        for key, shape in operation(name).input_shape.members.items():
            paths |= {key} if key in rows.request else {f"{key}/{inner}" for inner in shape.members}
    assert paths == rows.request.keys()
    assert converse.output_shape.members.keys() == rows.response.keys()
    assert converse.output_shape.members["usage"].members.keys() - rows.usage.keys() == {"cacheDetails"}


def test_every_member_comes_back_exactly_and_means_the_same_without_hints(requests, answers):
    for body in requests:
        request = ir.decode_request(BEDROCK, body, path=PATH)
        assert canonical(ir.encode_request(BEDROCK, request).body) == canonical(body)
        ir.drop_hints(request)
        assert ir.decode_request(BEDROCK, ir.encode_request(BEDROCK, request).body, path=PATH) == request
    for body in answers:
        assert canonical(ir.convert_response(BEDROCK, BEDROCK, body).body) == canonical(body)


def test_only_blocks_that_the_ir_has_no_variant_for_are_opaque(requests):
    nodes = [node for body in requests for _, node in ir.walk(ir.decode_request(BEDROCK, body))]
    # These cache points have nothing before them.
    kinds = {key for node in nodes if isinstance(node, ir.Opaque) for key in node.data}
    assert kinds == {"toolAddition", "toolRemoval", "cachePoint"}


def damaged(body, dice):
    """A copy with one value, at any depth, replaced or left out."""
    body = json.loads(json.dumps(body))
    steps = dice.choice([pointer for pointer, _ in leaves(body)] or ["/messages"]).split("/")
    *parents, key = steps[: dice.randint(2, len(steps))]
    holder = at(body, "/".join(parents))
    key = int(key) if type(holder) is list else key
    holder[key] = dice.choice(ODD_VALUES)
    if dice.random() < 0.2:
        del holder[key]
    return body


def test_a_damaged_body_is_refused_or_comes_back_exactly_and_translates(requests, answers):
    dice, read = random.Random(3), 0
    for convert, bodies in ((ir.convert_request, requests), (ir.convert_response, answers)):
        for body in (damaged(dice.choice(bodies), dice) for _ in range(1500)):
            try:
                assert canonical(convert(BEDROCK, BEDROCK, body).body) == canonical(body)
                read += 1
                assert type(convert(BEDROCK, dice.choice(ALL_PROTOCOLS), body).losses) is list
            except (ir.DecodeError, ir.Untranslatable):
                continue
    assert read > 500


def test_botocore_accepts_every_translated_request(wire_requests):
    def faults(item):
        try:
            return refusals(item.encode(item.decode(), BEDROCK))
        except ir.Untranslatable:
            return None

    assert breaches(foreign_to(BEDROCK, wire_requests), faults) == {}


def test_botocore_reads_every_answer_as_it_was_meant(wire_answers):
    shape = operation("Converse").output_shape

    def differs(item):
        source = item.decode()
        wire = item.encode(source, BEDROCK)
        parsed = parse_answer(wire)
        if source.error:
            return source.error.message not in parsed["Error"]["Message"]
        blocks = parsed["output"]["message"]["content"]
        parts = [part for block in blocks for part in block.get("citationsContent", {}).get("content", [block])]
        calls = [block["toolUse"] for block in blocks if "toolUse" in block]
        read = (
            "".join(part.get("text", "") for part in parts),
            [(call["name"], call["input"]) for call in calls if call.get("type") != "server_tool_use"],
            parsed["usage"]["totalTokens"],
            [pointer for pointer in outside_the_model(wire.body, shape) if not pointer.endswith(AS_THEY_CAME)],
        )
        meant = [(name, value if type(value) is dict else {}) for name, value in calls_of(source)]
        return read != (text_of(source), meant, source.usage.total_tokens or 0, [])

    assert breaches(wire_answers, differs) == {}


def test_botocore_reads_every_stream_as_it_was_meant(wire_streams):
    def differs(stream):
        source = folded(stream.protocol, stream.data)
        try:
            events = list(parse_stream(converted(stream.protocol, BEDROCK, stream.data)))
        except EventStreamError as error:
            return not source.error or source.error.message not in str(error)
        deltas = [event["contentBlockDelta"]["delta"] for event in events if "contentBlockDelta" in event]
        starts = [event["contentBlockStart"]["start"] for event in events if "contentBlockStart" in event]
        calls = [start["toolUse"] for start in starts if "toolUse" in start]
        return source.error or (
            "".join(delta.get("text", "") for delta in deltas),
            [call["name"] for call in calls if call.get("type") != "server_tool_use"],
            events[-1]["metadata"]["usage"]["outputTokens"],
        ) != (text_of(source), [name for name, _ in calls_of(source)], source.usage.output_tokens or 0)

    assert breaches(wire_streams, differs) == {}


def test_a_recorded_stream_that_is_cut_at_any_byte_keeps_its_text_and_fails(converse_recordings):
    streams = [body_of(record["response"]) for record in converse_recordings if "body_base64" in record["response"]]
    assert streams
    for data in streams:
        whole, decoder, deltas = folded(BEDROCK, data), ir.StreamDecoder(BEDROCK), []
        for position in range(len(data)):
            assert not deltas or type(deltas[-1]) is not ir.Done
            deltas += decoder.feed(data[position : position + 1])
        assert (ir.fold(deltas), whole.error) == (whole, None)
    shortest = min(streams, key=len)
    for size in range(len(shortest)):
        cut = folded(BEDROCK, shortest[:size])
        assert cut.error.kind == "unexpected_eof"
        assert text_of(folded(BEDROCK, shortest)).startswith(text_of(cut))
