"""A protocol that is added is judged on its own routes, and changes no verdict on the others."""

from dataclasses import replace

import pytest

from nyro_conformance.judge.validity.defects import answer_defects, request_defects
from nyro_conformance.protocols import registry
from nyro_ir import protocol as names
from nyro_ir.protocol import ANTHROPIC, CHAT
from tests.conformance.judge.valid_wire import ANSWERS, REQUESTS, changed


@pytest.fixture
def newcomer(monkeypatch):
    """Like Chat, but with no schemas, and with a field and a stop reason that no other protocol has."""
    monkeypatch.setattr(names, "_BY_NAME", dict(names._BY_NAME))
    monkeypatch.setattr(registry, "_SPECS", dict(registry._SPECS))
    chat = registry.spec_of(CHAT)
    validity = replace(
        chat.validity,
        schemas=None,
        undeclared_fields=frozenset({*REQUESTS[CHAT], "guardrail"}),
        words=replace(chat.validity.words, stops=chat.validity.words.stops | {"guarded"}),
    )
    protocol = names.declare_protocol("guarded-chat")
    registry.register(replace(chat, protocol=protocol, validity=validity))
    return protocol


def in_request(protocol, field, origin=None):
    body = REQUESTS[CHAT] | {field: 1}
    return [found.rule.id for found in request_defects(protocol, body, path="", headers={}, origin=origin)]


def in_response(protocol, stop, origin=None):
    body = changed(ANSWERS[CHAT], ("/choices/0/finish_reason", stop))
    return [found.rule.id for found in answer_defects(protocol, body, origin=origin)]


@pytest.mark.parametrize("origin", [None, ANTHROPIC])
def test_its_words_are_only_unknown_on_other_routes(newcomer, origin):
    assert in_request(CHAT, "guardrail", origin) == ["schema.request.unknown-key"]
    assert in_response(CHAT, "guarded", origin) == ["schema.response.unknown-value"]


def test_its_words_are_foreign_where_they_came_from_it(newcomer):
    assert in_request(CHAT, "guardrail", newcomer) == ["api.chat.foreign-field"]
    assert in_response(CHAT, "guarded", newcomer) == ["api.answer.foreign-stop"]


def test_it_is_judged_with_no_schemas(newcomer):
    assert in_request(newcomer, "guardrail") == in_response(newcomer, "guarded") == []
    assert in_request(newcomer, "top_k") == ["api.chat.foreign-field"]
    assert in_response(newcomer, "end_turn") == ["api.answer.foreign-stop"]
