"""Compaction by a model that has none: it is asked for a summary, which the client keeps as a `compaction` item."""

from base64 import urlsafe_b64decode, urlsafe_b64encode

from nyro_ir.codecs.shared.ids import digest
from nyro_ir.content import Opaque
from nyro_ir.jsonio import JsonObject
from nyro_ir.protocol import RESPONSES as ME

ASK_FOR_SUMMARY = (
    "Summarise this conversation so that the work can go on from your summary alone: the task, what has been done "
    "and found, and what is left. Reply with the summary only, and call no tool."
)
SUMMARY_HEADING = "A summary of the conversation so far:"
_PREFIX = "nyro1:summary:"


def sealed(summary: str) -> Opaque:
    content = _PREFIX + urlsafe_b64encode(summary.encode(errors="replace")).decode()
    return Opaque({"type": "compaction", "id": f"cmp_{digest(content)}", "encrypted_content": content}, issuer=ME)


def opened(item: JsonObject) -> str | None:
    """The summary in an item that `sealed` wrote. None for one of OpenAI's own."""
    content = item.get("encrypted_content")
    if type(content) is not str or not content.startswith(_PREFIX):
        return None
    try:
        return urlsafe_b64decode(content.removeprefix(_PREFIX)).decode() or None
    except ValueError:
        return None
