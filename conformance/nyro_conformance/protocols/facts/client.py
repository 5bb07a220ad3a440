"""What a protocol's official SDK sends, and how its users carry a conversation on."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from nyro_conformance.pointers import dig
from nyro_conformance.protocols.facts.guide import GatewayGuide
from nyro_ir.jsonio import JsonObject
from nyro_ir.request import AiRequest

Turn = list[JsonObject]
"""What one side adds to the conversation: a message, or several items."""


class Received(NamedTuple):
    """A response as JSON, which may have any shape."""

    payloads: list[Any]
    """One for each event, or the one body."""
    streamed: bool


class CallResult(NamedTuple):
    call: JsonObject
    text: str


class UsageSwitch(NamedTuple):
    """A boolean, in an object of the request, without which a stream has no token counts."""

    holder: str
    key: str

    def turn_on(self, body: JsonObject) -> None:
        """A body that sets it already is left as it is."""
        body[self.holder] = {self.key: True} | (body.get(self.holder) or {})

    def is_on(self, body: Any) -> bool:
        return bool(dig(body, self.holder, self.key))


class CandidateCount(NamedTuple):
    """How a request asks for several candidates. The IR has no field for it that all protocols share."""

    read: Callable[[AiRequest], int | None]
    write: Callable[[JsonObject, int], None]


class AgentMemory(NamedTuple):
    """What the best-known coding agent of a protocol keeps of a model's turn."""

    turn: Callable[[Turn], Turn]
    keeps_signatures: bool
    """Whether that leaves a place in which a signature can come back."""


@dataclass(frozen=True, kw_only=True)
class ClientHabits:
    headers: Mapping[str, str]
    """As the vendor's Python SDK sends them on Linux, less the key. Names are in lower case."""
    user_texts: Callable[[JsonObject], Iterable[tuple[JsonObject, str]]]
    """The places of a request that may hold a user's text, each an object and a key. The first text gets the nonce."""
    identifier_paths: tuple[tuple[str, ...], ...]
    """The members of a request that a gateway may keep state by."""
    usage_switch: UsageSwitch | None
    candidate_count: CandidateCount | None
    expects_reasoning: Callable[[AiRequest], bool]
    """Whether the vendor would show its reasoning to this request, though the IR has no `reasoning.summary` for it."""
    hosted_tool_paths: tuple[str, ...]
    """Regular expressions for the places in the IR of the tools that the vendor runs, such as a web search."""
    streamed_text_key: str
    """The member of an event, at any depth, that holds a piece of the model's text."""
    history: Callable[[JsonObject], list[JsonObject]]
    """The conversation of a request, as a list that can be added to."""
    model_turn: Callable[[Received], Turn]
    """What a client keeps of a response, gathered as the official SDK does it. It may change the payloads."""
    documented_turn: Callable[[Turn], Turn] | None
    """A model's turn without the members that other hosts add. None if clients send every member back."""
    agent_memory: AgentMemory | None
    """None if the agent keeps all that the SDK does."""
    gateway_guide: GatewayGuide | None
    calls_in: Callable[[Turn], list[JsonObject]]
    user_turn: Callable[[list[CallResult], str | None], Turn]
    """The results of the calls, and then the user's text, if there is one."""
    replay_by_id: Callable[[Received], JsonObject] | None
    """The members by which a request names a stored response in the place of its history."""
