"""Where a protocol is served, and how a request says which model and mode it wants."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import unquote

from nyro_conformance.exchange import CallKind, Request
from nyro_conformance.framing import Framing
from nyro_conformance.protocols.facts.side_calls import ModelList, TokenCount, WebSocket
from nyro_ir.jsonio import JsonObject


class Addressing(NamedTuple):
    """What a request says apart from its prompt."""

    model: str
    stream: bool
    ingress: Mapping[str, str]
    """What a case has for the headers and the query, as in the IR's `vendor.ingress`."""


class SideEndpoints(ABC):
    """What a vendor serves beside its models, such as stored prompts. Each scripted upstream has one instance."""

    @abstractmethod
    def respond(self, method: str, path: str, body: Any) -> JsonObject | None:
        """None if this is no call that it serves. `path` is a `bare_path`."""

    @abstractmethod
    def expand(self, body: Any) -> JsonObject | None:
        """A model call's body, with what was stored in the place of its name. None if it names nothing stored."""


@dataclass(frozen=True, kw_only=True)
class Endpoints:
    vendor: str
    """One host serves all the protocols of a vendor."""
    method: str
    path_endings: tuple[str, ...]
    """Only the end of a path counts, since every host has a prefix of its own."""
    default_model: str
    key_place: str
    """Where the official SDK puts the key: `bearer`, `query`, or the name of a header."""
    judged_headers: tuple[str, ...]
    """Its headers, in either direction, that a rule reads. A report keeps these, so none may hold a key."""
    turns_key: str
    """The member of a request's body that holds the conversation."""
    address: Callable[[JsonObject, Addressing], Request]
    """Makes a request of a body. It has only the headers that `ingress` calls for."""
    asks_for_stream: Callable[[str, Any], bool]
    """From a request's path, with its query, and its parsed body, which may be any JSON value."""
    framing_asked: Callable[[str], Framing]
    """From the path, with its query, of a request for a stream."""
    side_endpoints: Callable[[], SideEndpoints] | None
    token_count: TokenCount | None
    model_list: ModelList | None
    websocket: WebSocket | None

    @property
    def unlisted_model(self) -> str:
        """A name that `golden/models.toml` does not know, so that every setting is owed."""
        return f"{self.default_model}-unlisted"

    def has(self, kind: CallKind) -> bool:
        parts = {CallKind.COUNT: self.token_count, CallKind.MODELS: self.model_list, CallKind.UPGRADE: self.websocket}
        return kind == CallKind.GENERATION or parts[kind] is not None

    def serves(self, method: str, path: str) -> bool:
        return method == self.method and bare_path(path).endswith(self.path_endings)


def bare_path(path: str) -> str:
    """Decoded, with no query and no final slash."""
    return unquote(path.partition("?")[0]).rstrip("/")
