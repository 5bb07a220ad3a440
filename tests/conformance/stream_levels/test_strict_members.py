"""What the rules say of the AI SDK is held to what it does."""

import json
import shutil
from copy import deepcopy

import pytest

from nyro_conformance.framing import SSE
from nyro_conformance.judge.validity.defects import answer_defects, error_defects, stream_defects
from nyro_conformance.pointers import nodes
from nyro_conformance.protocols.shared.strict_members import AI_SDK, AI_SDK_OPTIONAL, NO_DELTA
from nyro_conformance.rules import MUST
from nyro_ir.protocol import ANTHROPIC, RESPONSES
from tests.conformance.judge.in_process import check_of, corpus, exchange_of
from tests.conformance.judge.valid_wire import as_sse
from tests.conformance.stream_levels.readers import install_node_sdks, run_node

VERSIONS = {"@ai-sdk/openai": "3.0.141", "@ai-sdk/anthropic": "3.0.146", "zod": "4.6.7"}
SAMPLES = [
    ("reasoning/thought-text-call", "rg"),
    ("tools/custom", "rc"),
    ("reasoning/thought-text-call", "ag"),
    ("hosted/responses-two-cited-messages", "ar"),
]
NAMES = ["annotations", "cited_text", "created_at", "encrypted_index", "id", "input_tokens", "model", "signature"]
NAMES += ["status", "summary_index", "url"]
OPENAI_ERROR = {"error": {"message": "Too long.", "type": "invalid_request_error", "param": None, "code": None}}


def each_without(value, name):
    """A copy for each place that has the member."""
    for place, (_, node) in enumerate(nodes(value)):
        if type(node) is dict and name in node:
            copy = deepcopy(value)
            del list(nodes(copy))[place][1][name]
            yield copy


def responses():
    """Each as the reader takes it, with the member that it lacks and its defects."""
    for case_id, route in SAMPLES:
        for is_stream in (False, True):
            check = check_of(case_id, route, "stream" if is_stream else "json")
            protocol, body = check.route.client, exchange_of(check).reply.body
            whole = [event.payload for event in SSE.read(body)] if is_stream else json.loads(body)
            lacking = [(name, one) for name in NAMES for one in each_without(whole, name)]
            for name, value in [("", whole), *lacking]:
                if is_stream:
                    text = as_sse(value)
                    defects = stream_defects(protocol, SSE.read(text.encode()))
                else:
                    text, defects = json.dumps(value), answer_defects(protocol, value)
                yield [protocol, 200, is_stream, text], name, defects


@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node and npm")
def test_the_ai_sdk_fails_where_the_rules_say_so(cache):
    folder = cache.mkdir("ai-sdk")
    install_node_sdks(folder, VERSIONS)
    found = list(responses())
    error = [ANTHROPIC, 400, False, json.dumps(OPENAI_ERROR)]
    whole_texts = corpus()["streams/text-without-deltas"].files
    streams = [[one, 200, True, whole_texts[f"{one}.response.sse"].decode()] for one in (ANTHROPIC, RESPONSES)]
    results = run_node(folder, "read_strictly.mjs", [*streams, *(served for served, _, _ in found), error])
    for (protocol, _, _, text), result in zip(streams, results, strict=False):
        assert NO_DELTA in [defect.rule for defect in stream_defects(protocol, SSE.read(text.encode()))]
        assert result == {"text": ""}
    *raised, at_error = [result.get("raised") for result in results[len(streams) :]]
    shown, wrong = set(), []
    for (served, name, defects), failure in zip(found, raised, strict=True):
        is_claimed = any(defect.rule in (AI_SDK, AI_SDK_OPTIONAL) for defect in defects)
        is_passed = not is_claimed and all(defect.rule.level != MUST for defect in defects)
        if (is_claimed and not failure) or (is_passed and failure):
            wrong.append((served[:3], name, failure))
        if is_claimed:
            shown.add((served[0], name))
    assert wrong == []
    assert {name for _, name in shown} == set(NAMES)
    assert {protocol for protocol, _ in shown} == {ANTHROPIC, RESPONSES}
    assert [defect.rule.id for defect in error_defects(ANTHROPIC, OPENAI_ERROR)] == ["error.envelope.malformed"]
    assert at_error
    assert "Too long." not in at_error
