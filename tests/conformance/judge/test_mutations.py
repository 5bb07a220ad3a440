"""Faults that nobody seeded: each value on the wire is deleted, altered, repeated or swapped in turn.

The judge must find every such change, apart from those that are listed here as changing no meaning.
"""

import dataclasses
import re

import msgspec
import pytest

from nyro_conformance.judge.verdict import judge
from nyro_conformance.pointers import nodes
from tests.conformance.judge.in_process import check_of, exchange_of
from tests.conformance.judge.mutants import mutants

ROUTES = [client + upstream for client in "crag" for upstream in "crag"] + ["bb", "bg", "cb"]
SPOKEN = r"/(content|text|name|arguments|args/\w+|finish_reason|finishReason)$"
MEANINGLESS = (
    # Gateways rename models, and rewrite ids and times.
    r"(alter|delete) \S*/(model|modelVersion|responseId|created|created_at)",
    r"alter \S*/metrics/latencyMs",
    r"alter (\S*/(message|response))?/id",
    r"swap \S*/(tools|functionDeclarations|required|stop|stop_sequences|stopSequences)/\*",
    # A schema's root is an object unless it says otherwise.
    r"delete \S*/(parameters|parametersJsonSchema|schema)/type",
    # Gemini has a default for a role, and pairs a call that has no id by its name.
    r"delete \S*/(contents/\*|candidates/\*/content)/role",
    r"delete \S*/function(Call|Response)/id",
    # The upstream may be asked for either mode.
    r"\w+ /stream(_options.*)?",
    # An answer's ids only have to be distinct, and only a second turn can judge a sealed value.
    r"alter (/choices\S*/id|\S*/output/\*/call_id|/candidates\S*/id|\S*/content_block/id|/content/\*/id)",
    r"alter (/output|/contentBlockStart)\S*/toolUseId",
    r"(alter|delete) (/output/\*|response.output_item.added/item)/id",
    r"alter /content/\*/citations/\*/encrypted_index",
    # Responses says these again elsewhere, or they only repeat the request.
    r"delete \S*/(output/\*|item)/status",
    r"delete response.function_call_arguments.(delta|done/name)",
    r"alter response.completed/sequence_number",
    r"\w+ \S*/parallel_tool_calls",
    r"\w+ response.(created|in_progress)(/response/.*)?",
    # A later count overrides an earlier one, and an earlier one stands where the last is left out.
    r"alter message_start/message/usage/\w+",
    r"delete (message_delta/usage/input_tokens|/usageMetadata/totalTokenCount)",
    r"repeat message_delta",
)
MADE_UP = {
    # What a gateway has to make up toward or from one protocol, whose letter the route's pattern names.
    "[^a]a": r"alter (/max_tokens|\S*/reasoning_tokens)",
    ".g": r"alter /contents/\*/parts/\*/thoughtSignature",
    # Chat keeps a message's text apart from its calls, so they have no order.
    "c.": r"swap /(messages/\*/content|contents/\*/parts|input)/\*",
    ".c": r"swap /(content|output|candidates/\*/content/parts)/\*",
}


def is_listed(mutant, route):
    patterns = (*MEANINGLESS, *(pattern for routes, pattern in MADE_UP.items() if re.fullmatch(routes, route)))
    if "c" in route and str(mutant) == "swap " and any(at.endswith("/name") for at, _ in nodes(mutant.value)):
        return True  # So too for the event that opens a call, and the text before it.
    if str(mutant) == "swap " and "contentBlockStart" in mutant.value:
        return True  # Bedrock's blocks may overlap.
    return says_nothing(mutant) or any(re.fullmatch(pattern, str(mutant)) for pattern in patterns)


def says_nothing(mutant):
    """Whether what is deleted, repeated or moved is only a default, or a stream's filler."""
    leaves = {pointer: value for pointer, value in nodes(mutant.value) if type(value) not in (dict, list)}
    if mutant.change == "alter" or (mutant.leg == "request" and any(type(one) is int for one in leaves.values())):
        return False
    is_filler = mutant.leg == "stream" and mutant.place[:1] in ("", "/") and type(mutant.value) in (dict, list)
    spoken = (value for pointer, value in leaves.items() if not is_filler or re.search(SPOKEN, pointer))
    return not any(value and value != "auto" for value in spoken)


def as_bare(check):
    """The members that make an answer lifelike mean nothing, so there is no change of meaning to find in them."""
    case = check.golden.case
    case = msgspec.structs.replace(case, script=msgspec.structs.replace(case.script, bare=True))
    return check._replace(golden=dataclasses.replace(check.golden, case=case))


def unnoticed(case, route, legs, within=""):
    check = as_bare(check_of(case, route, "stream" if "stream" in legs else "json"))
    exchange = exchange_of(check)
    assert judge(check, exchange).findings == []
    # Of the counts at one place only the last is tried, since in a stream it overrides those before it.
    tried = {
        (mutant.leg, str(mutant), type(mutant.value) is int or repr(mutant.value)): mutant
        for mutant in mutants(exchange)
        if mutant.leg in legs and re.search(within, mutant.place) and not is_listed(mutant, route)
    }
    assert tried
    return {str(mutant) for mutant in tried.values() if not judge(check, mutant.make()).findings}


@pytest.mark.parametrize("route", ROUTES)
def test_every_change_to_a_conversation_with_tools_is_found(route):
    assert unnoticed("history/two-rounds", route, ["request", "answer"]) == set()


@pytest.mark.parametrize("route", ["cc", "ca", "rr", "rg", "aa", "ar", "gg", "gc", "bb", "bc"])
def test_every_change_to_a_stream_is_found(route):
    assert unnoticed("tools/text-before-call", route, ["stream"]) == set()


@pytest.mark.parametrize(
    ("case", "routes", "leg", "within"),
    [
        ("settings/all-controls", "cc cr ca cg gc gg", "request", ""),
        ("system/two-parts", "cg ra ac gr", "request", ""),
        ("media/jpeg-before-text", "cg ra ac gr", "request", ""),
        ("choice/named", "cg ra ac gr", "request", "tool_choice|toolConfig"),
        ("formats/schema", "cc rr", "request", "format"),
        ("cache/tool-and-result", "aa", "request", "cache_control"),
        ("reasoning/anthropic-history", "aa", "request", "thinking|signature|data"),
        ("media/search-results", "aa", "request", "content"),
        ("usage/cache-and-reasoning", "cg rc ar gr", "answer", "usage"),
        ("stops/max-tokens", "cg ra ac gr", "answer", "eason|status$"),
        ("hosted/anthropic-web-search", "aa", "answer", "citations|input"),
        ("fields/chat-logprobs", "cc", "answer", "logprobs"),
    ],
)
def test_every_change_to_a_feature_is_found(case, routes, leg, within):
    assert {route: found for route in routes.split() if (found := unnoticed(case, route, [leg], within))} == {}
