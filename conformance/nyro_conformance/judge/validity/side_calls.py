"""What is invalid in a token count or a list of models: what `lint` and the live judge both ask for."""

from collections.abc import Iterator, Mapping
from typing import Any

from nyro_conformance.exchange import Request
from nyro_conformance.framing import parsed
from nyro_conformance.pointers import dig, integer, string
from nyro_conformance.protocols.facts.side_calls import CountedPrompt, ModelList, TokenCount
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation

_LISTS = "Model in openai; ModelInfo in @anthropic-ai/sdk; ListModelsResponse in google-genai"
RULES = RuleSet(Side.RESPONSE, Feature.SHAPE, Harm.BREAKAGE)
COUNT_REFUSED = RULES.add(
    "endpoint.count.request-invalid",
    MUST,
    Change.INVALID,
    "A count has only what its endpoint takes, which is less than a request for an answer may have.",
    "MessageCountTokensParams in @anthropic-ai/sdk; InputTokenCountParams in openai; CountTokensConfig in google-genai",
    title="A token count is asked for in a form that the upstream refuses",
    side=Side.REQUEST,
)
COUNT_UNREADABLE = RULES.add(
    "endpoint.count.unreadable",
    MUST,
    Change.INVALID,
    "A count is a whole number, in the member that the client's SDK reads.",
    "MessageTokensCount in @anthropic-ai/sdk; InputTokenCountResponse in openai; CountTokensResponse in google-genai",
    title="A token count is not in the shape that the client's SDK reads",
)
LIST_UNREADABLE = RULES.add(
    "endpoint.models.unreadable",
    MUST,
    Change.INVALID,
    "The models and their names are where the client's SDK looks for them.",
    _LISTS,
    title="The list of models is not in the shape that the client's SDK reads",
)
LIST_INCOMPLETE = RULES.add(
    "endpoint.models.incomplete",
    SHOULD,
    Change.INVALID,
    "A list of models has the members that the SDK's types promise.",
    _LISTS,
    title="The list of models lacks members that the client's SDK promises",
)


def check_count_request(count: TokenCount, request: Request) -> Iterator[Violation]:
    """What only a count can get wrong. Its prompt is held to the rules of any request."""
    body = parsed(request.body)
    if type(body) is not dict:
        yield COUNT_REFUSED("The count is not a JSON object.", received=_shown(request.body))
        return
    for pointer, reason in count.refusals(request.path, body).items():
        yield COUNT_REFUSED(reason, received_at=pointer)


def within_count(violation: Violation, *, sent: CountedPrompt | None = None, received: CountedPrompt) -> Violation:
    """With pointers into the counts, for one that has pointers into their prompts."""
    if sent is not None and violation.sent_at is not None:
        violation = violation._replace(sent_at=sent.pointer + violation.sent_at)
    if violation.received_at is not None:
        violation = violation._replace(received_at=received.pointer + violation.received_at)
    return violation


def check_count_response(count: TokenCount, data: bytes) -> Iterator[Violation]:
    tokens = integer(parsed(data), count.count_key)
    if tokens is None or tokens < 0:
        message = f"The response has no count in `{count.count_key}`."
        yield COUNT_UNREADABLE(message, received=_shown(data), received_at=f"/{count.count_key}")


def check_model_list(model_list: ModelList, data: bytes) -> Iterator[Violation]:
    body, key = parsed(data), model_list.list_key
    if body == {} and model_list.omits_empty_list:
        return
    entries = dig(body, key)
    if type(entries) is not list:
        yield LIST_UNREADABLE(f"The response has no list in `{key}`.", received=_shown(data), received_at=f"/{key}")
        return
    for index, entry in enumerate(entries):
        if not string(entry, model_list.id_key):
            yield LIST_UNREADABLE(
                f"A model has no `{model_list.id_key}`.", received=entry, received_at=f"/{key}/{index}"
            )
            return
    for index, entry in enumerate(entries):
        if lacking := _lacking(entry, model_list.entry_members):
            yield LIST_INCOMPLETE(f"A model lacks a valid {lacking}.", received=entry, received_at=f"/{key}/{index}")
            return
    if lacking := _lacking(body, model_list.page_members):
        yield LIST_INCOMPLETE(f"The list lacks a valid {lacking}.", received=body)


def _lacking(holder: Any, members: Mapping[str, type]) -> str:
    return ", ".join(f"`{name}`" for name, kind in members.items() if type(dig(holder, name)) is not kind)


def _shown(data: bytes) -> Any:
    body = parsed(data)
    return data.decode("utf-8", "replace") if body is None else body
