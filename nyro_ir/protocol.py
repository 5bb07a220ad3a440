"""The four wire protocols."""

from enum import StrEnum

from nyro_ir.exceptions import UnknownProtocol


class Protocol(StrEnum):
    """A wire protocol. Every public function also takes the plain string."""

    OPENAI_CHAT = "openai-chat"
    OPENAI_RESPONSES = "openai-responses"
    ANTHROPIC = "anthropic"
    GEMINI = "gemini"


CHAT = Protocol.OPENAI_CHAT
RESPONSES = Protocol.OPENAI_RESPONSES
ANTHROPIC = Protocol.ANTHROPIC
GEMINI = Protocol.GEMINI
OPENAI = (CHAT, RESPONSES)

_BY_NAME: dict[str, Protocol] = {protocol.value: protocol for protocol in Protocol}


def protocol_named(name: str) -> Protocol:
    try:
        return _BY_NAME[name]
    except KeyError:
        raise UnknownProtocol(f"unknown protocol {name!r}; use one of {', '.join(_BY_NAME)}") from None


def same_vendor(one: Protocol | None, other: Protocol) -> bool:
    """Whether state kept at `one`'s vendor can be named in `other`. Authored IR (None) belongs to everyone."""
    return one is None or one == other or (one in OPENAI and other in OPENAI)
