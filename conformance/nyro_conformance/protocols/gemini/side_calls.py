"""Gemini's token count and its list of models."""

from urllib.parse import parse_qs

from nyro_conformance.exchange import Request
from nyro_conformance.pointers import string
from nyro_conformance.protocols.facts.endpoints import bare_path
from nyro_conformance.protocols.facts.recognition import Fit
from nyro_conformance.protocols.facts.side_calls import CountedPrompt, ModelList, TokenCount
from nyro_conformance.protocols.shared.token_counts import without_members
from nyro_ir.jsonio import JsonObject

_COUNT, _GENERATE = ":countTokens", ":generateContent"
_WRAPPERS = ("generateContentRequest", "generate_content_request")
_BESIDE_CONTENTS_ON_VERTEX = (
    "systemInstruction",
    "system_instruction",
    "tools",
    "generationConfig",
    "generation_config",
)
_NEVER_BESIDE_CONTENTS = ("toolConfig", "tool_config", "safetySettings", "safety_settings")


def _ask(path: str, body: JsonObject) -> tuple[str, JsonObject]:
    """Only the wrapper has room for an instruction or tools. The SDK sends `contents` alone."""
    body = without_members(body, ("generationConfig",))
    if body.keys() != {"contents"}:
        model = bare_path(path).removesuffix(_GENERATE).rpartition("/models/")[2]
        body = {_WRAPPERS[0]: {"model": f"models/{model}", **body}}
    return path.replace(_GENERATE, _COUNT), body


def _wrapper_of(body: JsonObject) -> str | None:
    return next((key for key in _WRAPPERS if type(body.get(key)) is dict), None)


def _prompt_of(path: str, body: JsonObject) -> CountedPrompt:
    path, wrapper = bare_path(path).removesuffix(_COUNT) + _GENERATE, _wrapper_of(body)
    if wrapper is None:
        return CountedPrompt(path, without_members(body, ("model",)))
    return CountedPrompt(path, without_members(body[wrapper], ("model",)), f"/{wrapper}")


def _refusals(path: str, body: JsonObject) -> dict[str, str]:
    wrapper = _wrapper_of(body)
    if "/publishers/" in path or "/endpoints/" in path:
        refused = [key for key in body if key in (*_WRAPPERS, *_NEVER_BESIDE_CONTENTS)]
        return {f"/{key}": f"A count on Vertex AI takes no `{key}`." for key in refused}
    refused = [key for key in body if key in (*_BESIDE_CONTENTS_ON_VERTEX, *_NEVER_BESIDE_CONTENTS)]
    refusals = {f"/{key}": f"A count takes `{key}` only within `{_WRAPPERS[0]}`." for key in refused}
    if wrapper is not None and not string(body, wrapper, "model"):
        refusals[f"/{wrapper}/model"] = f"`{wrapper}` must name its `model`."
    return refusals


TOKEN_COUNT = TokenCount(
    path_endings=(_COUNT,),
    ask=_ask,
    prompt_of=_prompt_of,
    refusals=_refusals,
    count_key="totalTokens",
    other_members={},
)


def _fits(request: Request) -> Fit:
    path, _, query = request.path.partition("?")
    if "/openai/" in path:
        return Fit.NONE
    if "/v1beta/" in path:
        return Fit.CERTAIN
    return Fit.LIKELY if "x-goog-api-key" in request.headers or "key" in parse_qs(query) else Fit.NONE


def _entry(model: str) -> JsonObject:
    return {
        "name": f"models/{model}",
        "version": "001",
        "displayName": model,
        "inputTokenLimit": 1048576,
        "outputTokenLimit": 65536,
        "supportedGenerationMethods": ["generateContent", "countTokens", "createCachedContent"],
    }


MODEL_LIST = ModelList(
    path="/v1beta/models",
    fits=_fits,
    list_key="models",
    id_key="name",
    omits_empty_list=True,
    page_members={},
    entry_members={},
    entry=_entry,
    page=lambda entries: {"models": list(entries)},
)
