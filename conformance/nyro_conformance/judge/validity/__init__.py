"""What the real APIs refuse in a request, and what the official SDKs need in an answer. No codec is used."""

from collections.abc import Iterator, Mapping
from typing import Any

from nyro_conformance.judge.grammar.repeats import once_each
from nyro_conformance.judge.validity import anthropic, chat, gemini, responses
from nyro_conformance.judge.validity.answers import check_answer
from nyro_conformance.rules import Violation
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

__all__ = ["check_request", "check_response"]

_RULES = {CHAT: chat.API, RESPONSES: responses.API, ANTHROPIC: anthropic.API, GEMINI: gemini.API}


def check_request(protocol: Protocol, body: Any, *, path: str, headers: Mapping[str, str]) -> Iterator[Violation]:
    """Why the vendor would refuse a request. What only some of its models refuse is left out."""
    api = _RULES[protocol]
    if type(body) is not dict:
        yield api.member("The request is not a JSON object.", received=body)
        return
    found = list(once_each(_check(protocol, body, path, headers)))
    # A call, result or tool that is malformed is not also blamed for having no partner.
    is_malformed = any(violation.rule in (api.member, api.role, api.empty, api.foreign) for violation in found)
    echoes = (api.unanswered, api.orphaned, api.tool_choice, anthropic.RESULTS_FIRST) if is_malformed else ()
    yield from (violation for violation in found if violation.rule not in echoes)


def _check(protocol: Protocol, body: JsonObject, path: str, headers: Mapping[str, str]) -> Iterator[Violation]:
    if protocol == ANTHROPIC:
        return anthropic.check(body, path, {name.lower(): value for name, value in headers.items()})
    if protocol == RESPONSES:
        return responses.check(body)
    return chat.check(body, path) if protocol == CHAT else gemini.check(body, path)


def check_response(protocol: Protocol, body: Any) -> Iterator[Violation]:
    """What a plain successful answer lacks."""
    return once_each(check_answer(protocol, body))
