"""Bedrock's token count. Its models are listed by another service, which a Converse client does not call."""

from nyro_conformance.pointers import dig
from nyro_conformance.protocols.facts.endpoints import bare_path
from nyro_conformance.protocols.facts.side_calls import CountedPrompt, TokenCount
from nyro_ir.jsonio import JsonObject

_COUNT, _CONVERSE = "/count-tokens", "/converse"
_COUNTED = ("messages", "system", "toolConfig", "additionalModelRequestFields")
"""The members of ConverseTokensRequest."""


def _ask(path: str, body: JsonObject) -> tuple[str, JsonObject]:
    prompt = {key: value for key, value in body.items() if key in _COUNTED}
    return path.rpartition(_CONVERSE)[0] + _COUNT, {"input": {"converse": prompt}}


def _prompt_of(path: str, body: JsonObject) -> CountedPrompt | None:
    """The other form of `input`, `invokeModel`, holds a body of the model's own API."""
    prompt = dig(body, "input", "converse")
    if type(prompt) is not dict:
        return None
    return CountedPrompt(bare_path(path).removesuffix(_COUNT) + _CONVERSE, prompt, "/input/converse")


def _refusals(_path: str, body: JsonObject) -> dict[str, str]:
    forms = [form for form in ("converse", "invokeModel") if type(dig(body, "input", form)) is dict]
    return {} if len(forms) == 1 else {"/input": "A count has either `converse` or `invokeModel` in its `input`."}


TOKEN_COUNT = TokenCount(
    path_endings=(_COUNT,),
    ask=_ask,
    prompt_of=_prompt_of,
    refusals=_refusals,
    count_key="inputTokens",
    other_members={},
)
