"""The calls that a client makes beside those for an answer: token counts, model lists and WebSocket upgrades."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nyro_conformance.exchange import Request
from nyro_conformance.protocols.facts.recognition import Fit
from nyro_ir.jsonio import JsonObject


class CountedPrompt(NamedTuple):
    """What a count is about, as a request for an answer. The rules and the codec for those then apply to it."""

    path: str
    body: JsonObject
    pointer: str = ""
    """Where the count's own body has it."""


@dataclass(frozen=True, kw_only=True)
class TokenCount:
    path_endings: tuple[str, ...]
    ask: Callable[[str, JsonObject], tuple[str, JsonObject]]
    """From the path and the body of a request for a plain answer to those of its count."""
    prompt_of: Callable[[str, JsonObject], CountedPrompt | None]
    """From the path and the body of a count. None if the prompt is in the terms of another API."""
    refusals: Callable[[str, JsonObject], Mapping[str, str]]
    """What the endpoint refuses in a count, though a request for an answer may have it: a sentence by each pointer."""
    count_key: str
    other_members: JsonObject
    """Of the response."""

    def response(self, tokens: int) -> JsonObject:
        return {**self.other_members, self.count_key: tokens}


@dataclass(frozen=True, kw_only=True)
class ModelList:
    path: str
    fits: Callable[[Request], Fit]
    """Vendors share the path, so one port tells their clients apart by what else they send."""
    list_key: str
    id_key: str
    omits_empty_list: bool
    page_members: Mapping[str, type]
    entry_members: Mapping[str, type]
    """These two are what the SDK's types promise beside the list and the ids."""
    entry: Callable[[str], JsonObject]
    """From a model's name."""
    page: Callable[[Sequence[JsonObject]], JsonObject]
    """The only page, from its entries."""

    def response(self, models: Sequence[str]) -> JsonObject:
        return self.page([self.entry(model) for model in models])


@dataclass(frozen=True, kw_only=True)
class WebSocket:
    """Some clients try to upgrade the path for answers to a WebSocket, before they use HTTP."""

    headers: Mapping[str, str]
    """Beside those of the handshake."""
    fallback_status: int
    """The refusal after which they use HTTP at once."""
