"""The names of the wire protocols."""

from enum import StrEnum

from nyro_ir.exceptions import UnknownProtocol


class Protocol(StrEnum):
    """A wire protocol. Every public function also takes the plain string."""

    OPENAI_CHAT = "openai-chat"
    OPENAI_RESPONSES = "openai-responses"
    ANTHROPIC = "anthropic"
    GEMINI = "gemini"
    BEDROCK = "bedrock"

    @classmethod
    def _missing_(cls, value: object) -> "Protocol | None":
        return _BY_NAME.get(value) if isinstance(value, str) else None


CHAT = Protocol.OPENAI_CHAT
RESPONSES = Protocol.OPENAI_RESPONSES
ANTHROPIC = Protocol.ANTHROPIC
GEMINI = Protocol.GEMINI
BEDROCK = Protocol.BEDROCK

_BY_NAME: dict[str, Protocol] = {protocol.value: protocol for protocol in Protocol}


def protocols() -> tuple[Protocol, ...]:
    """The members of `Protocol`, and then those that were declared from outside."""
    return tuple(_BY_NAME.values())


def declare_protocol(name: str) -> Protocol:
    """A value of the type `Protocol` for one that this package lacks. An enum's members are fixed, so it is none."""
    if name not in _BY_NAME:
        protocol = str.__new__(Protocol, name)
        protocol._name_, protocol._value_ = name.upper().replace("-", "_"), name
        _BY_NAME[name] = protocol
    return _BY_NAME[name]


def protocol_named(name: str) -> Protocol:
    try:
        return _BY_NAME[name]
    except KeyError:
        raise UnknownProtocol(f"unknown protocol {name!r}; use one of {', '.join(_BY_NAME)}") from None
