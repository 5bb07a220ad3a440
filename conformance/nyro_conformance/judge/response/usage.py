"""Token counts, read from the wire by each protocol's own convention."""

from collections import Counter
from collections.abc import Container, Iterator

from nyro_conformance.exchange import Request
from nyro_conformance.framing import parsed
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.response import sources
from nyro_conformance.judge.response.defects import RELAYED
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.protocols.facts.responses import Located
from nyro_conformance.rules import ABSENT, MUST, SHOULD, Change, Feature, Harm, Rule, RuleSet, Side, Subject, Violation
from nyro_ir import AiResponse, Usage
from nyro_ir.content import Reasoning

RULES = RuleSet(Side.RESPONSE, Feature.USAGE, Harm.COST, source=sources.USAGE)
LOST = RULES.add(
    "response.usage.lost",
    MUST,
    Change.LOST,
    "The client learns how many tokens it used.",
    title="Token counts never reach the client",
)
CHANGED = RULES.add(
    "response.usage.changed",
    MUST,
    Change.CHANGED,
    "Token counts are converted, never summed, estimated or mixed up.",
    title="Token counts are wrong",
)
DETAIL_LOST = RULES.add(
    "response.usage.detail-lost",
    SHOULD,
    Change.LOST,
    "Cached and reasoning tokens have their own prices.",
    title="Counts of cached or reasoning tokens never reach the client",
)
UNASKED = RULES.tolerance(
    "unasked-usage", "Where a stream has token counts only on request, a client that did not ask is owed none."
)
ESTIMATED_DETAIL = RULES.tolerance(
    "estimated-detail", "A share of the tokens that the upstream does not count, such as reasoning, may be estimated."
)
RECOMPUTED_TOTAL = RULES.tolerance(
    "recomputed-total", "The total may be input plus output, also where the upstream gave another."
)

_DETAILS = {
    "cache_read_tokens": "input_tokens",
    "cache_write_tokens": "input_tokens",
    "reasoning_tokens": "output_tokens",
}
"""Each with the count that it is a share of."""
_Counts = dict[str, int]


def owes_usage(request: Request, upstream: ParsedResponse, client: ParsedResponse, leg: Leg) -> bool:
    """Counts that the client did not ask for must still be right, if the gateway had them and gives them."""
    if client.events is None or client.facts.usage.is_asked_for_in_stream(parsed(request.body)):
        return True
    if any(_read_counts(client).values()) and _read_counts(upstream):
        return True
    leg.tolerates(UNASKED)
    return False


def compare_usage(sent: AiResponse, upstream: ParsedResponse, client: ParsedResponse, leg: Leg) -> Iterator[Violation]:
    if sent.usage.input_tokens is None and sent.usage.output_tokens is None:
        return
    sent_object, received_object = _last_usage_object(upstream), _last_usage_object(client)
    violation = _first_fault(sent, _read_counts(client), sent_object.value is not None, leg)
    # Some compatible hosts count reasoning outside their output tokens.
    is_relayed = leg.is_native and sent_object.value is not None and _read_counts(client) == _read_counts(upstream)
    if violation is not None and not leg.tolerates(RELAYED, is_relayed and violation.rule is CHANGED):
        if violation.rule is CHANGED and _adds_up_running_totals(upstream, client):
            violation = violation.about("summed", "The running totals of tokens in a stream are added up")
        # A wrong total may come from any count.
        names = _wrong_counts(sent, _read_counts(client), leg) or _DETAILS.values()
        sums = [*_sums(upstream, "upstream", names), *_sums(client, "client", names)]
        yield violation._replace(
            message=" ".join([violation.message, *sums]) if violation.rule is CHANGED else violation.message,
            sent=sent_object.value or ABSENT,
            received=received_object.value or ABSENT,
            sent_at=sent_object.pointer,
            received_at=received_object.pointer,
        )


def _first_fault(sent: AiResponse, counts: _Counts, upstream_has_counts: bool, leg: Leg) -> Violation | None:
    if sent.usage.total_tokens and not any(counts.values()):
        cause = "" if upstream_has_counts else " The gateway did not ask the upstream for them."
        what = "All of the answer's token counts are 0." if counts else "The answer has no token counts."
        return LOST(what + cause)
    if wrong := _wrong_counts(sent, counts, leg):
        told = (
            f"{counts.get(name, 0)} {_words(name)}, where the upstream counted {count}" for name, count in wrong.items()
        )
        changed = CHANGED(f"The client was told of {'; and of '.join(told)}.")
        return changed._replace(subject=_miscount(sent.usage, counts, wrong))
    if _has_wrong_total(sent.usage, counts, leg):
        total, counted = counts["total_tokens"], sent.usage.total_tokens
        changed = CHANGED(f"The client was told of {total} tokens in all, where the upstream counted {counted}.")
        return changed.about("total", "The total of tokens is wrong")
    missing = list(_missing_counts(sent.usage, counts, leg))
    missing.sort(key=lambda violation: violation.rule.level != MUST)
    return missing[0] if missing else None


def _wrong_counts(sent: AiResponse, counts: _Counts, leg: Leg) -> _Counts:
    """What they should have been."""
    wanted = {"input_tokens": sent.usage.input_tokens, "output_tokens": sent.usage.output_tokens}
    for name in _DETAILS:
        is_share = counts.get(name, 0) <= counts.get(_DETAILS[name], 0)
        if counts.get(name) and not leg.tolerates(ESTIMATED_DETAIL, is_share and _is_uncounted(name, sent, leg)):
            wanted[name] = getattr(sent.usage, name) or 0
    return {name: count for name, count in wanted.items() if count is not None and counts.get(name, 0) != count}


def _miscount(sent: Usage, counts: _Counts, wrong: _Counts) -> Subject:
    """The slip in arithmetic that gives the first of the wrong counts."""
    if (counts.get("input_tokens"), counts.get("output_tokens")) == (sent.output_tokens, sent.input_tokens):
        return Subject("swapped", "Input and output tokens are swapped")
    name, count = next(iter(wrong.items()))
    # An estimate is too high in one check and too low in the next, so the direction tells no bug from another.
    wrong_count = Subject(name, f"The count of {_words(name)} is wrong")
    if name in _DETAILS:
        return wrong_count
    excess = counts.get(name, 0) - count
    shares = [getattr(sent, share) or 0 for share, whole in _DETAILS.items() if whole == name]
    if abs(excess) in (*shares, sum(shares)):
        share = "cached" if name == "input_tokens" else "reasoning"
        if excess > 0:
            return Subject(f"{share}-twice", f"{share.capitalize()} tokens are counted twice")
        return Subject(f"{share}-left-out", f"{_words(name).capitalize()} leave the {share} ones out")
    return wrong_count


def _adds_up_running_totals(upstream: ParsedResponse, client: ParsedResponse) -> bool:
    """Whether the client has a count that is the sum of one member over the events of the upstream's stream."""
    sums: Counter[str] = Counter()
    for usage in upstream.usage_objects:
        sums.update(upstream.facts.usage.merge([usage.value]))
    right = {0, *upstream.usage_members.values(), *_read_counts(upstream).values()}
    return not (set(sums.values()) - right).isdisjoint(client.usage_members.values())


def _is_uncounted(name: str, sent: AiResponse, leg: Leg) -> bool:
    if not leg.carry(f"usage.{name}").sent:
        return True
    shows_reasoning = any(isinstance(block, Reasoning) for block in sent.content)
    return name == "reasoning_tokens" and shows_reasoning and not sent.usage.reasoning_tokens


def _has_wrong_total(sent: Usage, counts: _Counts, leg: Leg) -> bool:
    total = counts.get("total_tokens", sent.total_tokens)
    is_sum = total == counts.get("input_tokens", 0) + counts.get("output_tokens", 0)
    return total != sent.total_tokens and not leg.tolerates(RECOMPUTED_TOTAL, is_sum)


def _missing_counts(sent: Usage, counts: _Counts, leg: Leg) -> Iterator[Violation]:
    for name in _DETAILS:
        if getattr(sent, name) and not counts.get(name):
            yield from leg.missed(f"usage.{name}", _not_reported(name, counts, leg))
    if leg.receiver.responses.usage.total_is_optional and "total_tokens" not in counts:
        yield _not_reported("total_tokens", counts, leg)


def _not_reported(name: str, counts: _Counts, leg: Leg) -> Violation:
    what = "cached tokens" if name.startswith("cache") else _words(name)
    missing = _rule_for_missing(name, counts, leg)(f"{_words(name).capitalize()} are not reported.")
    return missing.about(what, f"The count of {what} never reaches the client")


def _rule_for_missing(name: str, counts: _Counts, leg: Leg) -> Rule:
    if not leg.is_native:
        return DETAIL_LOST
    # A missing cache breakdown leaves the totals right. A zero is false where the protocol lets a count be absent.
    is_false_zero = name in counts and leg.receiver.responses.usage.details_are_optional
    return DETAIL_LOST if name.startswith("cache") and not is_false_zero else LOST


def _read_counts(response: ParsedResponse) -> _Counts:
    """The counts of the IR that the wire states."""
    facts, members = response.facts.usage, response.usage_members
    return {
        name: sum(members.get(part, 0) for part in parts)
        for name, parts in facts.sums.items()
        if any(part in members for part in parts)
    }


def _sums(response: ParsedResponse, owner: str, names: Container[str]) -> Iterator[str]:
    """A sentence for each count that stands nowhere on the wire, since it is the sum of several members."""
    members = response.usage_members
    for name, parts in response.facts.usage.sums.items():
        terms = [f"{part[1:]} {members[part]}" for part in parts if part in members]
        if name in names and len(terms) > 1 and any(members.get(part) for part in parts[1:]):
            yield f"The {owner}'s {_words(name)} are {' + '.join(terms)}."


def _last_usage_object(response: ParsedResponse) -> Located:
    found = response.usage_objects
    return found[-1] if found else Located(None, None)


def _words(name: str) -> str:
    return name.replace("_", " ")
