"""The id and the model that a response names."""

from collections.abc import Iterator

from nyro_conformance.judge.response import sources
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.rules import SHOULD, Change, Feature, Harm, RuleSet, Side, Violation

RULES = RuleSet(Side.RESPONSE, Feature.FIELD, Harm.MEANING)
EMPTY = RULES.add(
    "response.identity.empty",
    SHOULD,
    Change.LOST,
    "An id or a model that the upstream names does not arrive empty. Clients tell responses apart by the one, "
    "and price them by the other.",
    sources.BODY,
    title="The response's id or model is empty",
)


def compare_identity(upstream: ParsedResponse, client: ParsedResponse) -> Iterator[Violation]:
    """A stream may leave one empty in some events, as Azure's does in its first."""
    for name, paths in client.facts.content.identity_paths.items():
        sent = upstream.values_at(upstream.facts.content.identity_paths.get(name, ()))
        named = [place for place in sent if place.value]
        received = client.values_at(paths)
        if named and received and all(place.value == "" for place in received):
            yield EMPTY(
                f"The response's {name} is an empty string.",
                sent=named[0].value,
                received="",
                sent_at=named[0].pointer,
                received_at=received[0].pointer,
            ).about(name, f"The response's {name} is empty")
