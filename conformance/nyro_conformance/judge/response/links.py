"""The links that back a response's text, on their way between protocols."""

from collections.abc import Iterator
from typing import NamedTuple

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.places import BlockPointers
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.pointers import nodes, objects_within
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import AiResponse
from nyro_ir.content import Citation, Text

_FEATURE = "answer.link"
_OF_OPENAI = "ChatCompletionMessage.Annotation and ResponseOutputText.URLCitation in openai"
RULES = RuleSet(Side.RESPONSE, Feature.BLOCK, Harm.MEANING)
LOST = RULES.add(
    "response.link.lost",
    MUST,
    Change.LOST,
    "A cited link arrives where both protocols write it alike.",
    _OF_OPENAI,
    title="A cited link is lost",
)
MOVED = RULES.add(
    "response.link.moved",
    MUST,
    Change.MOVED,
    "A cited link's offsets still mark the words that it backs.",
    _OF_OPENAI,
    title="A cited link marks the wrong words",
)
OPTIONAL_LOST = RULES.add(
    "response.link.optional-lost",
    SHOULD,
    Change.LOST,
    "A cited link arrives even where the two protocols keep other details with it.",
    "CitationsWebSearchResultLocation in @anthropic-ai/sdk; Citation in @google/genai",
    title="A cited link is lost between protocols that write links differently",
)


class _Link(NamedTuple):
    citation: Citation
    words: str | None
    """The text between its offsets, if it has both."""


def compare_cited_links(
    sent: AiResponse, received: AiResponse, client: ParsedResponse, at: BlockPointers, leg: Leg
) -> Iterator[Violation]:
    is_owed, arrived = leg.carry(_FEATURE).owed, _links(received)
    for link in _links(sent):
        url = link.citation.source
        others = [other for other in arrived if other.citation.source == url]
        if not others:
            rule = LOST if is_owed else OPTIONAL_LOST
            lost = rule(f"The citation of {url} never reached the client.", sent=url, sent_at=at.sent(link.citation))
            yield from leg.missed_lesser(_FEATURE, _with_other_form(lost, client))
        elif link.words is not None and all(_has_moved(link, other, is_owed) for other in others):
            yield MOVED(
                f"The citation of {url} marked {link.words!r}, and now marks {others[0].words or ''!r}.",
                sent_at=at.sent(link.citation),
                received_at=at.received(others[0].citation),
            )


def _has_moved(sent: _Link, received: _Link, is_owed: bool) -> bool:
    """Where a link is not owed, a gateway may choose its offsets. It may not take bytes for characters."""
    return received.words != sent.words and (is_owed or _offsets(received) == _offsets(sent))


def _offsets(link: _Link) -> tuple[int | None, int | None] | None:
    span = link.citation.location
    return None if span is None else (span.start, span.end)


def _with_other_form(lost: Violation, client: ParsedResponse) -> Violation:
    """A link may be in the response, where the client's SDK does not look for one."""
    for pointer, node in nodes(client.json):
        if type(node) is dict and lost.sent in node.values():
            message = f"The link {lost.sent} reached the client, but not in the form of its protocol's citations."
            return lost._replace(message=message, received=node, received_at=pointer)
    return lost


def note_other_sources(
    upstream: ParsedResponse, client: ParsedResponse, sent: AiResponse, received: AiResponse, leg: Leg
) -> None:
    """Sources that are no cited links, such as Gemini's grounding or a document, may go. That is still a loss."""
    uncited = _addresses(upstream) - {link.citation.source for link in _links(sent)}
    if uncited and uncited - _addresses(client):
        leg.ledger.losses.append(OPTIONAL_LOST("The sources that a search found never reached the client."))
    if any(not one.source for one in _citations(sent)) and not _citations(received):
        leg.ledger.losses.append(OPTIONAL_LOST("The citation of a document never reached the client."))


def _citations(response: AiResponse) -> list[Citation]:
    return [one for block in response.content if type(block) is Text for one in block.citations]


def _addresses(response: ParsedResponse) -> set[str]:
    found = (node[key] for node in objects_within(response.json) for key in ("url", "uri") if key in node)
    return {node for node in found if type(node) is str and node.startswith("http")}


def _links(response: AiResponse) -> list[_Link]:
    links = []
    for block in response.content:
        if type(block) is Text:
            links += [_Link(one, _marked(block.text, one)) for one in block.citations if one.source and not one.kind]
    return links


def _marked(text: str, citation: Citation) -> str | None:
    span = citation.location
    if span is None or span.start is None or span.end is None:
        return None
    if span.in_bytes:
        return text.encode(errors="replace")[span.start : span.end].decode(errors="replace")
    return text[span.start : span.end]
