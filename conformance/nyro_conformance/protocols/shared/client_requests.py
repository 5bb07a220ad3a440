"""Places that the requests of several protocols have in common."""

from collections.abc import Iterator

from nyro_conformance.pointers import objects
from nyro_ir.jsonio import JsonObject

METADATA_IDENTIFIERS = (("metadata", "user_id"), ("metadata", "session_id"), ("metadata", "conversation_id"))
OPENAI_IDENTIFIERS = (("user",), ("safety_identifier",), ("prompt_cache_key",), *METADATA_IDENTIFIERS)


def user_contents(messages: list[JsonObject]) -> Iterator[tuple[JsonObject, str]]:
    """The places of the user's texts, where a message's `content` is a string or a list of parts."""
    for message in messages:
        if message.get("role") == "user":
            yield message, "content"
            for part in objects(message, "content"):
                yield part, "text"
