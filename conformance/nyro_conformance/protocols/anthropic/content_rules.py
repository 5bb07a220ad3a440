"""What Anthropic refuses in the place of a system message, in a failed result, and in an image's bytes."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.shared.images import type_of_image
from nyro_conformance.protocols.shared.members import entries, located
from nyro_conformance.rules import MUST, Change, FaultKind, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.jsonio import JsonObject

RULES = RuleSet(Side.REQUEST, Feature.INSTRUCTION, Harm.BREAKAGE)
SYSTEM_PLACE = RULES.add(
    "api.anthropic.system-place",
    MUST,
    Change.INVALID,
    "A system message follows a user turn, and comes before an assistant turn or the end.",
    "Anthropic's guide Mid-conversation system messages",
    title="A system message stands where Anthropic refuses one",
)
ERROR_RESULT = RULES.add(
    "api.anthropic.error-result",
    MUST,
    Change.INVALID,
    "A result that is marked as an error has content, and all of it is text.",
    'the refusals "content cannot be empty if is_error is true" (bytedance/trae-agent#230) and '
    '"all content must be type text" (vellum-ai/vellum-assistant#18387)',
    title="A failed tool result has content that Anthropic refuses",
    feature=Feature.TOOL_RESULT,
    follows=[FaultKind(Feature.TOOL_RESULT, Change.LOST), FaultKind(Feature.TOOL_RESULT, Change.CHANGED)],
)
IMAGE_TYPE = RULES.add(
    "api.anthropic.image-type",
    MUST,
    Change.INVALID,
    "An image's bytes are of its stated type.",
    'the refusal "specified using the image/jpeg media type, but the image appears to be a image/png image"',
    title="An image is sent to Anthropic under the wrong media type",
    feature=Feature.MEDIA,
    follows=[FaultKind(Feature.MEDIA, Change.CHANGED)],
)


def check_system_places(body: JsonObject) -> Iterator[Violation]:
    # A system message without content only changes a setting, and may stand anywhere.
    messages = [(pointer, message) for pointer, message in located(body, "messages") if dig(message, "content")]
    runs = [(role, list(run)) for role, run in groupby(messages, lambda entry: string(entry[1], "role"))]
    for index, (role, run) in enumerate(runs):
        # The first message has a rule of its own.
        if role != "system" or index == 0:
            continue
        pointer, (previous_role, previous) = run[0][0], runs[index - 1]
        if previous_role == "assistant" and not _is_paused(previous[-1][1]):
            yield SYSTEM_PLACE(f"The system message at {pointer} follows an assistant turn.", received_at=pointer)
        elif index + 1 < len(runs) and runs[index + 1][0] == "user":
            yield SYSTEM_PLACE(f"The system message at {pointer} comes before a user turn.", received_at=pointer)


def _is_paused(message: Any) -> bool:
    """Whether an assistant turn ends in the work of a tool that the vendor runs."""
    kinds = [string(block, "type") for block in entries(message, "content")]
    return bool(kinds) and kinds[-1].endswith(("_tool_use", "_tool_result"))


def check_result(pointer: str, result: JsonObject) -> Iterator[Violation]:
    if result.get("is_error") is not True:
        return
    if not result.get("content"):
        yield ERROR_RESULT(f"The failed result at {pointer} has no content.", received=result, received_at=pointer)
    for place, block in located(result, "content", pointer):
        if (kind := string(block, "type")) in ("image", "document"):
            message = f"The failed result at {pointer} holds a block that is not text."
            yield ERROR_RESULT(message, received=kind, received_at=f"{place}/type")


def check_image_type(pointer: str, source: Any) -> Iterator[Violation]:
    stated, found = string(source, "media_type"), type_of_image(string(source, "data"))
    if found and found != stated:
        message = f"The image at {pointer} is said to be {stated}, but its bytes are {found}."
        yield IMAGE_TYPE(message, received=stated, received_at=f"{pointer}/source/media_type")
