"""The defaults of a Chat Completions request, from the comments on `ChatCompletionCreateParams` in OpenAI's SDK."""

from nyro_conformance.protocols.facts.additions import Additions
from nyro_conformance.protocols.shared.openai_requests import COMMON_DEFAULTS

ADDITIONS = Additions(
    defaults={**COMMON_DEFAULTS, "store": (False,)},
    needed_by_translations={},
    steers_model=lambda path, value: path == "moderation",
    unlocked_by_flags={},
)
