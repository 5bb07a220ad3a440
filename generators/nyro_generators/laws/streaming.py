"""A stream says what the plain answer says, however it is cut and whatever it is converted to."""

import re
from collections.abc import Iterable
from typing import Any

import nyro_ir as ir
from nyro_conformance.judge.validity.defects import stream_defects
from nyro_conformance.judge.validity.streams import ending
from nyro_conformance.transcript import read_events
from nyro_generators.laws import meaning
from nyro_generators.laws.errors import kinds_alike
from nyro_generators.laws.reading import found, require
from nyro_generators.laws.translation import require_valid
from nyro_generators.wire.streams import Stream
from nyro_generators.wire.templates import UNKNOWN
from nyro_ir import Protocol
from nyro_ir.carriers import opaque_value
from nyro_ir.framing import sse
from nyro_ir.jsonio import dumps_text

_EVENT_END = re.compile(rb"\}(?=[\r\n,])|\n\n|\r\n\r\n|\r\r")
_MOST_CUTS = 6


def cuts_do_not_matter(stream: Stream) -> None:
    """The same events and the same answer come out wherever the bytes are cut."""
    parser = sse.SseParser()
    events = [event for chunk in stream.chunks for event in parser.feed(chunk)] + parser.close()
    require(events == sse.parse(stream.data), "the events differ", events)
    whole, pieced = _folded(stream.protocol, [stream.data]), _folded(stream.protocol, stream.chunks)
    require(whole == pieced, "the answers differ", whole, pieced)


def streamed_and_plain_agree(stream: Stream) -> None:
    """A stream folds to the meaning and the signatures of the plain answer, or to its own error."""
    answer = _folded(stream.protocol, [stream.data])
    if stream.failure:
        is_right = answer.error and answer.error.root_kind == stream.failure
        require(is_right, f"the stream failed with {stream.failure}", answer.error)
        return
    plain = ir.decode_response(stream.protocol, stream.plain)
    require(answer.error is None, "a whole stream failed", answer.error)
    _require_alike(plain, answer, "when streamed")
    require(_signatures(plain) == _signatures(answer), "the signatures differ", plain, answer)


def converted_streams_agree(stream: Stream) -> None:
    """Converting a stream and folding it gives what converting the plain answer gives."""
    for target in Protocol:
        answer = _folded(target, ir.convert_stream(stream.protocol, target, [stream.data]))
        if stream.failure:
            is_right = answer.error and answer.error.root_kind in kinds_alike(stream.failure, target)
            require(is_right, f"{stream.failure} did not reach {target}", answer.error)
        else:
            require(answer.error is None, f"a whole stream failed toward {target}", answer.error)
            plain = ir.convert_response(stream.protocol, target, stream.plain).body
            _require_alike(ir.decode_response(target, plain), answer, f"when streamed to {target}")


def converted_streams_are_valid(stream: Stream) -> None:
    """What an encoder writes meets the target's grammar and schemas, and has one kind of ending."""
    for target in Protocol:
        data = b"".join(ir.convert_stream(stream.protocol, target, [stream.data]))
        events = read_events(data)
        require_valid(stream_defects(target, events), target, data)
        finished, failed = ending(target, events)
        # Gemini tells of a blocked prompt as it tells of an end.
        is_blocked = target == Protocol.GEMINI and stream.failure == ir.AiErrorKind.CONTENT_FILTERED
        require((finished, failed) == (not stream.failure, bool(stream.failure)) or is_blocked, "a wrong ending", data)


def streams_leak_nothing(stream: Stream) -> None:
    """No unknown event or key reaches another protocol, and no signature does without its carrier."""
    secrets = _signatures(ir.decode_response(stream.protocol, stream.plain))
    for target in (protocol for protocol in Protocol if protocol != stream.protocol):
        data = b"".join(ir.convert_stream(stream.protocol, target, [stream.data])).decode()
        leaked = [word for word in (UNKNOWN, *map(dumps_text, secrets)) if word in data]
        require(not leaked, f"it reached {target}", leaked, data)


def text_is_not_held_back(stream: Stream) -> None:
    """Text leaves as soon as it arrives, unless an earlier block is still open."""
    deltas = list(ir.decode_stream(stream.protocol, [stream.data]))
    for target in Protocol:
        encoder, open_blocks = ir.StreamEncoder(target), []
        for delta in deltas:
            written = encoder.feed(delta)
            if isinstance(delta, ir.ItemStart):
                open_blocks.append(delta.index)
            elif isinstance(delta, ir.ItemDone):
                open_blocks.remove(delta.index)
            elif isinstance(delta, ir.TextDelta) and open_blocks[:1] == [delta.index]:
                require(written, f"text was held back from {target}", delta)


def a_cut_stream_is_no_success(stream: Stream) -> None:
    """A stream that stops before its ending fails, and so does each conversion of it."""
    seams = [seam.end() for seam in _EVENT_END.finditer(stream.data, 0, stream.ending - 1)]
    lengths = [stream.ending - 1, *seams[-2:], *(cut for cut in stream.cuts[-_MOST_CUTS:] if cut < stream.ending)]
    for turn, length in enumerate(lengths, len(stream.data)):
        deltas = list(ir.decode_stream(stream.protocol, [stream.data[:length]]))
        require(ir.fold(deltas).error, f"its first {length} bytes are a success", stream.data[:length])
        target = list(Protocol)[turn % len(Protocol)]
        data = b"".join(ir.encode_stream(target, deltas))
        require(ending(target, read_events(data)) == (False, True), f"{length} bytes end well toward {target}", data)


def _folded(protocol: Protocol, chunks: Iterable[bytes]) -> ir.AiResponse:
    return ir.fold(ir.decode_stream(protocol, chunks))


def _require_alike(plain: ir.AiResponse, streamed: ir.AiResponse, when: str) -> None:
    theirs = meaning.facets(streamed)
    for name, (value, _) in meaning.facets(plain).items():
        require(value == theirs[name].value, f"{name} differs {when}", value, theirs[name].value)


def _signatures(answer: ir.AiResponse) -> list[Any]:
    return [secret for _, block in found(answer, ir.Block) if (secret := opaque_value(block))]
