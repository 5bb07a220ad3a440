"""A recorded reply, read once for all the rules of the answer leg."""

from dataclasses import dataclass
from typing import Any

from nyro_conformance.exchange import Reply
from nyro_conformance.judge.grammar import Ending, ending
from nyro_conformance.transcript import Event, parsed, read_array, read_events
from nyro_ir import AiResponse, DecodeError, decode_response, decode_stream, fold
from nyro_ir.protocol import GEMINI, Protocol


@dataclass
class Answer:
    protocol: Protocol
    reply: Reply
    events: list[Event] | None
    """None unless the body is a stream, whatever was asked for and whatever its content type says."""
    payloads: list[Any]
    """The JSON of each event, or of the one body."""
    snapshot: str | None = None
    """The schemas that it is held to."""

    @property
    def ending(self) -> Ending:
        return ending(self.protocol, self.events or [])

    @property
    def json(self) -> Any:
        """What the pointers of a finding point into."""
        return self.payloads[0] if self.events is None else self.payloads

    def meaning(self) -> AiResponse | DecodeError:
        try:
            if self.events is None:
                return decode_response(self.protocol, self.reply.body)
            return fold(decode_stream(self.protocol, [self.reply.body]))
        except DecodeError as error:
            return error


def read_answer(protocol: Protocol, reply: Reply) -> Answer:
    body = parsed(reply.body)
    events = None
    if reply.is_success and protocol == GEMINI and reply.body.lstrip().startswith(b"["):
        events = read_array(reply.body)
    elif reply.is_success and body is None:
        events = read_events(reply.body)
        if all(event.payload is None for event in events) and "event-stream" not in content_type(reply):
            events = None
    return Answer(protocol, reply, events, [body] if events is None else [event.payload for event in events])


def content_type(reply: Reply) -> str:
    return reply.headers.get("content-type", "").partition(";")[0].strip().lower()
