"""What the model drew or spoke, on its way between protocols. It may arrive in any member, or as a link in the text."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.places import BlockPointers
from nyro_conformance.judge.response.content import BLOCKS
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.judge.response.text import texts
from nyro_conformance.rules import SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir import AiResponse
from nyro_ir.content import ContentBlock, Media, Text, block_type

RULES = RuleSet(Side.RESPONSE, Feature.BLOCK, Harm.MEANING)
EMPTY_ANSWER = RULES.add(
    "response.media.empty-answer",
    SHOULD,
    Change.LOST,
    "An answer that is only an image or a sound arrives in some form, or the client is told that it could not.",
    "maximhq/bifrost#7032",
    title="An answer that is only an image or a sound becomes an empty success",
)
BESIDE_TEXT_DECLINED = RULES.add(
    "response.media.declined",
    SHOULD,
    Change.FAILED,
    "Where an image or a sound has no place, the rest of the answer arrives. An error that says why misleads nobody.",
    "ContentBlock in @anthropic-ai/sdk and ChatCompletionMessage in openai, which have no image",
    title="A whole answer becomes an error because of an image or a sound in it",
)
AS_LINK = RULES.tolerance("media-as-link", "An image or a sound that the model made may arrive as a link in the text.")
DECLINED = RULES.tolerance(
    "media-declined", "An answer that is only an image or a sound may become an error where it has no place."
)
_NAMES_MEDIA = re.compile(r"\b(?:media|images?|audio|modalit(?:y|ies))(?![\w/])", re.IGNORECASE)
"""As a word, and not as a key or a MIME type, which a crash may quote."""
_CRASH = re.compile(r"\b(?:Key|Attribute|Type|Index)Error\b|has no attribute|of (?:undefined|null)\b")
"""Python's and JavaScript's words for a member that is not there, which they name."""


def declined_for_media(sent: AiResponse, error: str) -> Violation | None:
    """For the message of an error in place of an answer, where the client's protocol has no place for media."""
    says_why = _NAMES_MEDIA.search(error) and not _CRASH.search(error)
    if says_why and any(isinstance(block, Media) for block in sent.content):
        message = "The client got an error for the answer's media, and the rest of the answer was lost with it."
        return BESIDE_TEXT_DECLINED(message, received=error)
    return None


def is_media_alone(response: AiResponse) -> bool:
    return bool(response.content) and all(isinstance(block, Media) for block in response.content)


def compare_media(
    sent: AiResponse, received: AiResponse, client: ParsedResponse, at: BlockPointers, leg: Leg
) -> Iterator[Violation]:
    for block in sent.content:
        data = _data(block)
        if not data or data.encode() in client.reply.body or data in "".join(texts(received.content)):
            continue
        kind = block_type(block)
        lost = BLOCKS.lost(f"The {kind} that the model made never reached the client.", data, at.sent(block))
        if is_media_alone(sent) and not leg.carry("answer.media").owed:
            yield lost._replace(rule=EMPTY_ANSWER)
        else:
            yield from leg.missed("answer.media", lost.at_member(kind))


def without_media_links(sent: AiResponse, received: AiResponse, leg: Leg) -> AiResponse:
    """The received text, less each link that holds media which was sent."""
    content = received.content
    for data in filter(None, map(_data, sent.content)):
        content = [_without_link(block, data) if type(block) is Text else block for block in content]
    if leg.is_native or not leg.tolerates(AS_LINK, content != received.content):
        return received
    return replace(received, content=[block for block in content if type(block) is not Text or block.text])


def _without_link(block: Text, data: str) -> Text:
    before, found, after = block.text.partition(data)
    if not found:
        return block
    opening = re.search(r"\s{0,4}(?:!?\[[^\]\n]{0,100}\]\()?(?:data:[\w/+.-]{1,100};base64,)?$", before)
    text = before[: opening.start() if opening else None] + after.removeprefix(")")
    return replace(block, text=text.rstrip() if after.isspace() or after.strip() == ")" else text)


def _data(block: ContentBlock) -> str | None:
    return (block.source.data or block.source.url) if isinstance(block, Media) else None
