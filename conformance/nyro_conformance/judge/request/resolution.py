"""An image's level of detail on its way to a protocol that has a resolution in its place."""

from collections.abc import Iterable, Iterator

from nyro_conformance.judge.carry import Leg
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.content import Image, Media

RULES = RuleSet(Side.REQUEST, Feature.MEDIA, Harm.COST, source="https://ai.google.dev/gemini-api/docs/media-resolution")
LOST = RULES.add(
    "request.media.detail-lost",
    SHOULD,
    Change.LOST,
    "An image's level of detail becomes a resolution, which sets what the model can read in it and what it costs.",
    title="An image's level of detail is dropped",
)
REVERSED = RULES.add(
    "request.media.detail-reversed",
    MUST,
    Change.CHANGED,
    "A high level of detail does not become a low resolution, nor the other way round.",
    title="An image's level of detail is reversed",
    harm=Harm.MEANING,
)
SHARED = RULES.tolerance(
    "shared-resolution", "Some models take one resolution for all media, so each may get the highest that is asked for."
)

_LEVELS = {"low": "low", "high": "high", "original": "high"}


def asked_levels(media: Iterable[Media]) -> set[str | None]:
    """None stands for media that leave it to the model."""
    return set(map(_level, media))


def compare_resolution(image: Image, resolution: str | None, levels: set[str | None], leg: Leg) -> Iterator[Violation]:
    level = _level(image)
    if level is None or resolution in (level, "medium"):
        return
    if resolution is None:
        lost = LOST("An image's level of detail never reached the upstream.", sent=image.detail)
        # A low resolution for the whole request would also coarsen media that did not ask for it.
        report = leg.missed if level == "low" and None in levels else leg.missed_lesser
        yield from report("media.detail", lost)
    elif not leg.tolerates(SHARED, resolution == "high" and "high" in levels):
        message = f"An image with the detail {image.detail!r} is read at a {resolution} resolution."
        yield REVERSED(message, sent=image.detail)


def _level(block: Media) -> str | None:
    return _LEVELS.get(block.detail or "") if isinstance(block, Image) else None
