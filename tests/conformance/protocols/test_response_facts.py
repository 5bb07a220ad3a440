"""The facts about responses agree with the golden wire files, and take any JSON."""

from dataclasses import replace

import pytest

from nyro_conformance.corpus.wire_names import stream_file
from nyro_conformance.exchange import Reply
from nyro_conformance.judge.response.reading import parse_response
from nyro_conformance.pointers import nodes
from nyro_conformance.protocols.registry import specs
from nyro_ir import StopReason
from tests.conformance.judge.in_process import corpus
from tests.conformance.judge.valid_wire import GONE, changed

each_spec = pytest.mark.parametrize("spec", specs(), ids=lambda spec: str(spec.protocol))
each_form = pytest.mark.parametrize("form", ["json", "stream"])


def golden_response(case_id, spec, form):
    name = stream_file(spec.protocol) if form == "stream" else f"{spec.protocol}.response.json"
    return parse_response(spec.protocol, Reply(200, {}, corpus()[case_id].files[name]))


@each_spec
@each_form
@pytest.mark.parametrize("case_id", ["text/hello", "tools/one-call", "stops/max-tokens"])
def test_a_golden_response_has_a_word_for_its_stop_reason(case_id, spec, form):
    reason = corpus()[case_id].case.answer.stop_reason
    assert golden_response(case_id, spec, form).stop_word in spec.responses.stops.words[reason]


@each_spec
def test_a_protocol_needs_a_word_for_each_shared_stop_reason(spec):
    with pytest.raises(TypeError, match="max_tokens"):
        replace(spec.responses.stops, words={StopReason.END_TURN: ("done",)})


@each_spec
@each_form
def test_the_facts_give_their_types_whatever_value_is_replaced(spec, form):
    payloads = golden_response("tools/one-call", spec, form).payloads
    content, stops, usage = spec.responses.content, spec.responses.stops, spec.responses.usage
    for pointer, _ in list(nodes(payloads))[1:]:
        for odd in (GONE, None, 1.5, "x", [[]], {"type": {}}):
            damaged = changed(payloads, (pointer, odd))
            by_pointer = {f"/{number}" if form == "stream" else "": payload for number, payload in enumerate(damaged)}
            texts = [*map(stops.read_word, damaged), *content.reasoning_texts(by_pointer)]
            texts += [text.value for text in content.argument_texts(by_pointer)] if content.argument_texts else []
            assert all(type(text) is str for text in texts)
            assert all(type(body) is dict for body in content.repeated_bodies(by_pointer))
            assert all(member.values for member in content.documented_members(by_pointer).values())
            assert all(type(count) is int for count in usage.merge(damaged).values())
