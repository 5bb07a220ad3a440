"""Everything that the package raises."""


class NyroError(Exception):
    """The base of every exception that `nyro_ir` raises."""


class UnknownProtocol(NyroError, ValueError):
    """No protocol has this name, or it has no codec."""


class UnknownFraming(NyroError, ValueError):
    """The protocol's streams have no framing of this name."""


class InvalidCodec(NyroError, TypeError):
    """A codec cannot be registered: it lacks a fact or a function, or its protocol already has a codec."""


class DecodeError(NyroError):
    """The input is not a message of its protocol. `pointer` is the JSON pointer of the fault; "" is the whole body."""

    def __init__(self, message: str, pointer: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.pointer = pointer

    def under(self, prefix: str) -> "DecodeError":
        """Pointers are built while the error unwinds, so good input pays nothing for them."""
        self.pointer = prefix + self.pointer
        return self

    def __str__(self) -> str:
        return f"{self.pointer}: {self.message}" if self.pointer else self.message


class Untranslatable(NyroError):
    """Part of the prompt cannot be said in the target protocol, so sending the rest would change the question."""
