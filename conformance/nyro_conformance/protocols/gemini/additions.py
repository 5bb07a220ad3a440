"""The defaults of a generateContent request, from the comments on `GenerateContentConfig` in @google/genai."""

from typing import Any

from nyro_conformance.protocols.facts.additions import Additions

_STEERING = (
    "continuationToken",
    "modelArmorConfig",
    "generationConfig/imageConfig",
    "generationConfig/mediaResolution",
    "generationConfig/modelConfig",
    "generationConfig/routingConfig",
    "generationConfig/speechConfig",
)
_BLOCKING = ("BLOCK_LOW_AND_ABOVE", "BLOCK_MEDIUM_AND_ABOVE", "BLOCK_ONLY_HIGH")


def _steers_model(path: str, value: Any) -> bool:
    """Google's guide to safety settings says that the filters are off by default, but only from Gemini 2.5 on."""
    if path == "safetySettings":
        return any(str(threshold).upper() in _BLOCKING for _, threshold in value)
    return path in _STEERING


ADDITIONS = Additions(
    defaults={
        "generationConfig/mediaResolution": ("MEDIA_RESOLUTION_UNSPECIFIED",),
        "generationConfig/audioTimestamp": (False,),
        "generationConfig/enableEnhancedCivicAnswers": (False,),
    },
    needed_by_translations={},
    steers_model=_steers_model,
    unlocked_by_flags={},
)
