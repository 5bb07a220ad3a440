"""A recorded reply, read once for all the rules of the answer leg."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from nyro_conformance.exchange import Reply
from nyro_conformance.judge.validity.defects import error_defects
from nyro_conformance.judge.validity.streams import Ending, ending
from nyro_conformance.pointers import dig, integer, objects, string
from nyro_conformance.rules import Violation
from nyro_conformance.transcript import Event, parsed, read_array, read_events
from nyro_ir import AiResponse, DecodeError, Thinking, decode_response, decode_stream, fold
from nyro_ir.protocol import CHAT, GEMINI, RESPONSES, Protocol


@dataclass
class ParsedResponse:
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

    def error_defects(self) -> list[Violation]:
        return error_defects(self.protocol, self.json, snapshot=self.snapshot)

    def meaning(self) -> AiResponse | DecodeError:
        try:
            if self.events is None:
                return decode_response(self.protocol, self.reply.body)
            return fold(decode_stream(self.protocol, [self.reply.body]))
        except DecodeError as error:
            return error

    def repeated_readings(self, meaning: AiResponse) -> Iterator[AiResponse]:
        """What a client makes of the answer if it reads one of the other places where the protocol repeats it."""
        if self.protocol == RESPONSES and self.events:
            final = [dig(payload, "response", "output") for payload in self.payloads if dig(payload, "response")][-1:]
            done = [event.payload for event in self.events if event.type == "response.output_item.done"]
            done.sort(key=lambda payload: integer(payload, "output_index") or 0)
            closings = (event.payload for event in self.events if event.type == "response.function_call_arguments.done")
            names = {string(one, "item_id"): {"name": one["name"]} for one in closings if one.get("name")}
            items = [item | names.get(string(item, "id"), {}) for one in done if type(item := one.get("item")) is dict]
            for output in filter(None, final if final == [items] else [*final, items]):
                with suppress(DecodeError):
                    yield replace(meaning, content=decode_response(RESPONSES, {"output": output}).content)
        elif self.protocol == CHAT and any(isinstance(block, Thinking) for block in meaning.content):
            rest = [block for block in meaning.content if not isinstance(block, Thinking)]
            first = [one for payload in self.payloads for one in objects(payload, "choices") if not one.get("index")]
            for key in ("reasoning_content", "reasoning"):
                if text := "".join(string(one, "delta", key) or string(one, "message", key) for one in first):
                    yield replace(meaning, content=[Thinking(text), *rest])


def parse_response(protocol: Protocol, reply: Reply) -> ParsedResponse:
    body = parsed(reply.body)
    events = None
    if reply.is_success and protocol == GEMINI and reply.body.lstrip().startswith(b"["):
        events = read_array(reply.body)
    elif reply.is_success and body is None:
        events = read_events(reply.body)
        if all(event.payload is None for event in events) and "event-stream" not in content_type(reply):
            events = None
    return ParsedResponse(protocol, reply, events, [body] if events is None else [event.payload for event in events])


def content_type(reply: Reply) -> str:
    return reply.headers.get("content-type", "").partition(";")[0].strip().lower()


def blank_arguments(answer: ParsedResponse) -> int:
    """How many calls have an empty string for arguments. The decoders mend that, but no JSON parser takes it."""
    texts: dict[Any, str] = defaultdict(str)
    for payload in answer.payloads:
        for choice in objects(payload, "choices"):
            for place, call in enumerate(
                objects(choice, "message", "tool_calls") or objects(choice, "delta", "tool_calls")
            ):
                if "function" in call:
                    index = integer(call, "index") if "delta" in choice else place
                    texts[integer(choice, "index"), index] += string(call, "function", "arguments")
    if answer.protocol == RESPONSES and answer.payloads:
        last = next((one["response"] for one in reversed(answer.payloads) if dig(one, "response")), answer.payloads[0])
        calls = (item for item in objects(last, "output") if item.get("type") == "function_call")
        texts = {place: string(call, "arguments") for place, call in enumerate(calls)}
    return sum(not text.strip() for text in texts.values())
