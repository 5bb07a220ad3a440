"""What the real APIs refuse in a request, and what the official SDKs need in an answer. No codec is used."""

from collections.abc import Iterator, Mapping
from typing import Any

from nyro_conformance.judge.findings import Violation
from nyro_conformance.judge.grammar.repeats import once_each
from nyro_conformance.judge.validity import anthropic, chat, gemini, responses
from nyro_conformance.judge.validity.answers import check_answer
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol

__all__ = ["check_request", "check_response"]

_RULES = {CHAT: chat.API, RESPONSES: responses.API, ANTHROPIC: anthropic.API, GEMINI: gemini.API}


def check_request(protocol: Protocol, body: Any, *, path: str, headers: Mapping[str, str]) -> Iterator[Violation]:
    """Why the vendor would refuse a request. What only some of its models refuse is left out."""
    if type(body) is not dict:
        yield _RULES[protocol].member("The request is not a JSON object.", received=body)
    elif protocol == CHAT:
        yield from once_each(chat.check(body, path))
    elif protocol == RESPONSES:
        yield from once_each(responses.check(body))
    elif protocol == ANTHROPIC:
        yield from once_each(anthropic.check(body, path, {name.lower(): value for name, value in headers.items()}))
    else:
        yield from once_each(gemini.check(body, path))


def check_response(protocol: Protocol, body: Any) -> Iterator[Violation]:
    """What a plain successful answer lacks."""
    return once_each(check_answer(protocol, body))
