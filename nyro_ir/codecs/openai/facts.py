"""The facts that Chat and Responses have in common."""

VENDOR = "OpenAI"
SHARED_BAG_VALUES = {"service_tier": ("auto", "default", "flex", "scale", "priority", "fast")}
"""Each of the two has hosts or tiers that the other does not know."""
AUDIO_TYPES = {"wav": "audio/wav", "mp3": "audio/mpeg"}
"""The media type of each word for a format."""
AUDIO_FORMATS = {"audio/wav": "wav", "audio/x-wav": "wav", "audio/wave": "wav", "audio/mpeg": "mp3", "audio/mp3": "mp3"}
REFUSED_AT_TOOL_ROOT = ("anyOf", "oneOf", "allOf", "enum", "const", "not")
