"""A recorded response, parsed once for all the rules of the response leg."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from nyro_conformance.exchange import Failure, Reply
from nyro_conformance.framing import Event, Flaw, Framing, parsed
from nyro_conformance.judge.places import Places
from nyro_conformance.judge.validity.defects import error_defects
from nyro_conformance.judge.validity.streams import Ending, ending, read_by_sdks
from nyro_conformance.pointers import dig
from nyro_conformance.protocols.facts.responses import Located, Member, Payloads, ResponseFacts
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.rules import Violation
from nyro_ir import AiResponse, DecodeError, Thinking, decode_response, decode_stream, fold
from nyro_ir.protocol import Protocol


@dataclass
class ParsedResponse:
    protocol: Protocol
    reply: Reply
    framing: Framing | None
    events: list[Event] | None
    """These two are None unless the body is a stream, whatever was asked for and whatever its content type says."""
    payloads: list[Any]
    """The JSON of each event, or of the one body."""
    snapshot: str | None = None
    """The schemas that it is held to."""

    @property
    def facts(self) -> ResponseFacts:
        return spec_of(self.protocol).responses

    @property
    def json(self) -> Any:
        """What the pointers of a finding point into."""
        return self.payloads[0] if self.events is None else self.payloads

    @cached_property
    def payloads_by_pointer(self) -> Payloads:
        if self.events is None:
            return {"": self.json}
        return {f"/{number}": payload for number, payload in enumerate(self.payloads)}

    @cached_property
    def documented_members(self) -> Mapping[str, Member]:
        return self.facts.content.documented_members(self.payloads_by_pointer)

    @cached_property
    def usage_objects(self) -> list[Located]:
        return [usage for usage in self.values_at(self.facts.usage.paths) if type(usage.value) is dict]

    def values_at(self, paths: tuple[tuple[str, ...], ...]) -> list[Located]:
        """In the body or in each event, less the nulls."""
        return [
            Located(value, "/".join([start, *path]))
            for start, payload in self.payloads_by_pointer.items()
            for path in paths
            if (value := dig(payload, *path)) is not None
        ]

    @cached_property
    def usage_members(self) -> Mapping[str, int]:
        """The count that each pointer into a usage object ends up with."""
        return self.facts.usage.merge([usage.value for usage in self.usage_objects])

    @cached_property
    def places(self) -> Places:
        return Places(self.json)

    @cached_property
    def ending(self) -> Ending:
        return ending(self.protocol, self.events or [])

    @property
    def is_aborted(self) -> bool:
        return self.reply.failure == Failure.ABORTED

    @property
    def is_corrupt(self) -> bool:
        """A frame fails its checksum, so the SDKs raise there, whatever follows."""
        return any(event.flaw is Flaw.CHECKSUM for event in self.events or [])

    @property
    def is_finished(self) -> bool:
        """It is one body, or a stream that has the ending of a success."""
        return self.events is None or self.ending.finished

    @property
    def is_blocked_prompt(self) -> bool:
        return any(map(self.facts.stops.blocks_prompt, self.payloads))

    @property
    def stop_word(self) -> str:
        """Why it ended, or "". The word is read from the wire, since the decoders mend a wrong one."""
        words = map(self.facts.stops.read_word, reversed(self.payloads))
        return next(filter(None, words), "")

    @property
    def has_failure_word(self) -> bool:
        return self.stop_word in self.facts.stops.failure_words

    def error_defects(self) -> list[Violation]:
        return error_defects(self.protocol, self.json, snapshot=self.snapshot)

    def meaning(self) -> AiResponse | DecodeError:
        try:
            if self.events is None:
                return decode_response(self.protocol, self.reply.body)
            return fold(decode_stream(self.protocol, [self._without_unread_noise()]))
        except DecodeError as error:
            return error

    def _without_unread_noise(self) -> bytes:
        """A decoder would stumble over data that is no JSON object, even where the SDKs never parse it."""
        events = self.events or []
        read = {event.number for event in read_by_sdks(self.protocol, events)}
        kept = [event for event in events if event.number in read or type(event.payload) is dict]
        if self.framing is None or len(kept) == len(events):
            return self.reply.body
        return b"".join(self.framing.write(kept))

    def repeated_readings(self, meaning: AiResponse) -> Iterator[AiResponse]:
        """What a client makes of the response if it reads one of the other places where the protocol repeats it."""
        payloads = self.payloads_by_pointer
        for body in self.facts.content.repeated_bodies(payloads):
            with suppress(DecodeError):
                yield replace(meaning, content=decode_response(self.protocol, body).content)
        rest = [block for block in meaning.content if type(block) is not Thinking]
        if len(rest) < len(meaning.content):
            for text in self.facts.content.reasoning_texts(payloads):
                yield replace(meaning, content=[Thinking(text), *rest])


def parse_response(protocol: Protocol, reply: Reply) -> ParsedResponse:
    framing = spec_of(protocol).framing_of(reply.body, content_type(reply)) if reply.is_success else None
    if framing is None:
        return ParsedResponse(protocol, reply, None, None, [parsed(reply.body)])
    events = framing.read(reply.body)
    return ParsedResponse(protocol, reply, framing, events, [event.payload for event in events])


def content_type(reply: Reply) -> str:
    return reply.headers.get("content-type", "").partition(";")[0].strip().lower()
