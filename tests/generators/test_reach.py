"""The strategies reach all that the IR has, and what they make is valid."""

from contextlib import suppress
from typing import get_args

import pytest

import nyro_ir as ir
from nyro_conformance.framing import SSE
from nyro_conformance.judge.validity.defects import answer_defects, stream_defects
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.rules import MUST
from nyro_generators import strategies
from nyro_generators.laws.fidelity import wire_value
from nyro_generators.laws.reading import decoded
from nyro_generators.properties import Subject, prove
from nyro_ir.homing import table

each_protocol = pytest.mark.parametrize("protocol", list(ir.Protocol))
NOT_ANTHROPICS = {ir.Audio, ir.File, ir.Refusal, ir.ExecutableCode, ir.CodeExecutionResult}
BLOCK_VARIANTS = {"anthropic": set(get_args(ir.ContentBlock)) - NOT_ANTHROPICS, "openai-responses": NOT_ANTHROPICS}


def unreached(wanted, strategy, reached):
    left = set(wanted)

    def note(example):
        left.difference_update(reached(example))
        if not left:
            # Hypothesis has no other way to stop early.
            raise SystemExit

    with suppress(SystemExit):
        prove(Subject(strategy, [note]), examples=3000, shrink=False)
    return left


@each_protocol
def test_every_request_row_and_block_variant_is_reached(protocol):
    # Bedrock's model is in the path.
    rows, variants = table(protocol).request.keys() - {"modelId"}, BLOCK_VARIANTS.get(protocol, ())

    def reached(request):
        yield from (path for path in rows if path in request.headers or wire_value(request.body, path) is not None)
        if variants:
            yield from (type(node) for _, node in ir.walk(decoded(request)))

    assert unreached({*rows, *variants}, strategies.wire_requests(protocol), reached) == set()


@each_protocol
def test_every_response_and_usage_row_is_reached(protocol):
    holder = "/".join(spec_of(protocol).responses.usage.paths[0])
    rows = [*table(protocol).response, *(f"{holder}/{path}" for path in table(protocol).usage)]

    def reached(answer):
        return [path for path in rows if wire_value(answer.body, path) is not None]

    assert unreached(rows, strategies.wire_answers(protocol), reached) == set()


def test_every_stop_reason_is_reached():
    assert unreached(ir.StopReason, strategies.wire_answers(), lambda answer: [decoded(answer).stop_reason]) == set()


def test_every_stream_variant_is_reached():
    def reached(stream):
        return map(type, ir.decode_stream(stream.protocol, stream.chunks))

    assert unreached(get_args(ir.AiStreamDelta), strategies.wire_streams(), reached) == set()


def test_every_error_kind_is_reached():
    def of_stream(stream):
        whole, cut = (ir.decode_stream(stream.protocol, stream.data[:end]) for end in (None, stream.ending - 1))
        return [error.kind for deltas in (whole, cut) if (error := ir.fold(deltas).error)]

    of_streams = {ir.AiErrorKind.STREAM_MID_ERROR, ir.AiErrorKind.UNEXPECTED_EOF}
    assert unreached(of_streams, strategies.wire_streams(), of_stream) == set()
    assert unreached(set(ir.AiErrorKind) - of_streams, strategies.wire_errors(), lambda error: [error.kind]) == set()


def test_without_quirks_streams_and_their_answers_are_valid():
    def is_valid(stream):
        defects = stream_defects(stream.protocol, SSE.read(stream.data))
        defects += answer_defects(stream.protocol, stream.plain)
        assert [(defect.rule.id, defect.message) for defect in defects if defect.rule.level == MUST] == []

    prove(Subject(strategies.wire_streams(quirks=False), [is_valid]))
