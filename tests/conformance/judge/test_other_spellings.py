"""A gateway that understands a client's less usual form, and rewrites it for the upstream, gets no finding."""

import pytest

from nyro_conformance.judge.verdict import judge
from nyro_conformance.selftest.variants.editing import edited
from tests.conformance.judge.in_process import check_of, exchange_of

INTEGER = {"type": "integer"}
MARK = {"type": "ephemeral"}


def rules(case, route, edit):
    check = check_of(case, route)
    gateway = edited(request=lambda message: edit(message["body"]))
    return [finding.rule for finding in judge(check, exchange_of(check, gateway)).findings]


@pytest.mark.parametrize(
    ("key", "members"),
    [
        ("parameters", {"items": INTEGER, "minItems": 2, "maxItems": 2}),
        ("parameters", {"items": {"anyOf": [INTEGER, INTEGER]}}),
        ("parametersJsonSchema", {"prefixItems": [INTEGER, INTEGER], "items": False}),
    ],
)
def test_a_tuple_of_draft_7_may_be_lowered_for_gemini(key, members):
    def lower(body):
        (declaration,) = body["tools"][0]["functionDeclarations"]
        del declaration["parametersJsonSchema"]
        declaration[key] = {"type": "object", "properties": {"window": {"type": "array", **members}}}

    assert rules("schemas/draft-7-tuple", "cg", lower) == []


def test_a_breakpoint_on_a_chat_message_may_move_to_its_last_block():
    def mark(body):
        body["messages"][0]["content"] = [{"type": "text", "text": "What did the rope cost?", "cache_control": MARK}]

    assert rules("cache/chat-dialect-on-messages", "ca", mark) == []
