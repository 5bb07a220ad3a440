"""What encoders return."""

from collections.abc import Callable
from typing import Any

from nyro_ir.jsonio import dumps
from nyro_ir.losses import Loss
from nyro_ir.renames import Renames


class WireMessage:
    """`body` is a JSON value, which may share schemas and other objects with the IR that it was written from."""

    __slots__ = ("_losses", "body", "headers")

    headers: dict[str, str]
    body: Any
    _losses: list[Loss] | Callable[[], list[Loss]]

    @property
    def content(self) -> bytes:
        return dumps(self.body)

    @property
    def losses(self) -> list[Loss]:
        """Every value of the IR that did not arrive as it was."""
        if callable(self._losses):
            self._losses = self._losses()
        return self._losses


class WireRequest(WireMessage):
    """`renames` turns the calls in the answer back into the client's own tools."""

    __slots__ = ("path", "renames")

    def __init__(
        self,
        path: str,
        headers: dict[str, str],
        body: Any,
        losses: list[Loss] | Callable[[], list[Loss]],
        renames: Renames,
    ) -> None:
        self.headers, self.body, self._losses = headers, body, losses
        self.path = path
        self.renames = renames

    def __repr__(self) -> str:
        return f"WireRequest(path={self.path!r}, body={self.body!r})"


class WireResponse(WireMessage):
    __slots__ = ("status",)

    def __init__(
        self, status: int, headers: dict[str, str], body: Any, losses: list[Loss] | Callable[[], list[Loss]]
    ) -> None:
        self.headers, self.body, self._losses = headers, body, losses
        self.status = status

    def __repr__(self) -> str:
        return f"WireResponse(status={self.status}, body={self.body!r})"
