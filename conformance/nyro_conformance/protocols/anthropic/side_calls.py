"""Anthropic's token count and its list of models."""

from collections.abc import Sequence

from nyro_conformance.exchange import Request
from nyro_conformance.pointers import integer
from nyro_conformance.protocols.facts.recognition import Fit
from nyro_conformance.protocols.facts.side_calls import CountedPrompt, ModelList, TokenCount
from nyro_conformance.protocols.shared.token_counts import refused_members, without_members
from nyro_ir.jsonio import JsonObject

_PATH = "/v1/messages"
_OF_AN_ANSWER = ("max_tokens", "stream", "temperature", "top_p", "top_k", "stop_sequences", "metadata", "service_tier")
"""MessageCreateParams has these, and MessageCountTokensParams does not."""
_ROOM_FOR_AN_ANSWER = 1024


def _prompt_of(_path: str, body: JsonObject) -> CountedPrompt:
    limit = max(0, integer(body, "thinking", "budget_tokens") or 0) + _ROOM_FOR_AN_ANSWER
    return CountedPrompt(_PATH, without_members(body, _OF_AN_ANSWER) | {"max_tokens": limit})


TOKEN_COUNT = TokenCount(
    path_endings=("/messages/count_tokens", "/models/count-tokens:rawPredict"),
    ask=lambda path, body: (path.replace(_PATH, f"{_PATH}/count_tokens"), without_members(body, _OF_AN_ANSWER)),
    prompt_of=_prompt_of,
    refusals=lambda _path, body: refused_members(body, _OF_AN_ANSWER),
    count_key="input_tokens",
    other_members={},
)


def _fits(request: Request) -> Fit:
    if "anthropic-version" in request.headers:
        return Fit.CERTAIN
    return Fit.LIKELY if "x-api-key" in request.headers else Fit.NONE


def _entry(model: str) -> JsonObject:
    return {
        "type": "model",
        "id": model,
        "display_name": model,
        "created_at": "2026-01-01T00:00:00Z",
        "lifecycle": "active",
    }


def _page(entries: Sequence[JsonObject]) -> JsonObject:
    return {"data": list(entries), "has_more": False, "first_id": entries[0]["id"], "last_id": entries[-1]["id"]}


MODEL_LIST = ModelList(
    path="/v1/models",
    fits=_fits,
    list_key="data",
    id_key="id",
    omits_empty_list=False,
    page_members={"has_more": bool},
    entry_members={"type": str, "display_name": str, "created_at": str},
    entry=_entry,
    page=_page,
)
