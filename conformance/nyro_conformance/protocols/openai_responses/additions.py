"""The defaults of a Responses request, from the comments on `ResponseCreateParams` in OpenAI's SDK."""

from nyro_conformance.protocols.facts.additions import Additions
from nyro_conformance.protocols.shared.openai_requests import COMMON_DEFAULTS

ADDITIONS = Additions(
    # A gateway that keeps no state needs the encrypted reasoning for the next turn.
    defaults={**COMMON_DEFAULTS, "store": (True,), "include": (["reasoning.encrypted_content"],)},
    needed_by_translations={"store": (False,)},
    steers_model=lambda path, value: path in ("context_management", "moderation"),
    unlocked_by_flags={},
)
