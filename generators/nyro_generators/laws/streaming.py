"""A stream says what the plain response says, however it is cut and whatever it is converted to."""

from collections.abc import Iterable
from typing import Any

import nyro_ir as ir
from nyro_conformance.judge.validity.defects import stream_defects
from nyro_conformance.judge.validity.streams import ending
from nyro_conformance.sampling.templates import UNKNOWN
from nyro_generators.laws import meaning
from nyro_generators.laws.errors import kinds_alike
from nyro_generators.laws.reading import found, read_frames, require
from nyro_generators.laws.translation import require_valid
from nyro_generators.registry import sampled_protocols, samples_of, usual_framing
from nyro_generators.wire.streams import Stream
from nyro_ir import Protocol
from nyro_ir.carriers import opaque_value
from nyro_ir.jsonio import dumps_text

_MOST_CUTS = 6


def cuts_do_not_matter(stream: Stream) -> None:
    """The same events and the same response come out wherever the bytes are cut."""
    frames = read_frames(stream.protocol, stream.chunks)
    require(frames == read_frames(stream.protocol, [stream.data]), "the events differ", frames)
    whole, pieced = _folded(stream.protocol, [stream.data]), _folded(stream.protocol, stream.chunks)
    require(whole == pieced, "the responses differ", whole, pieced)


def streamed_and_plain_agree(stream: Stream) -> None:
    """A stream folds to the meaning and the signatures of the plain response, or to its own error."""
    response = _folded(stream.protocol, [stream.data])
    if stream.failure:
        is_same_error = response.error and response.error.root_kind == stream.failure
        require(is_same_error, f"the stream failed with {stream.failure}", response.error)
        return
    plain = ir.decode_response(stream.protocol, stream.plain)
    require(response.error is None, "a whole stream failed", response.error)
    _require_alike(plain, response, "when streamed")
    require(_signatures(plain) == _signatures(response), "the signatures differ", plain, response)


def converted_streams_agree(stream: Stream) -> None:
    """Converting a stream and folding it gives what converting the plain response gives."""
    for target in sampled_protocols():
        response = _folded(target, ir.convert_stream(stream.protocol, target, [stream.data]))
        if stream.failure:
            is_same_error = response.error and response.error.root_kind in kinds_alike(stream.failure, target)
            require(is_same_error, f"{stream.failure} did not reach {target}", response.error)
        else:
            require(response.error is None, f"a whole stream failed toward {target}", response.error)
            plain = ir.convert_response(stream.protocol, target, stream.plain).body
            _require_alike(ir.decode_response(target, plain), response, f"when streamed to {target}")


def converted_streams_are_valid(stream: Stream) -> None:
    """What an encoder writes meets the target's grammar and schemas, and has one kind of ending."""
    for target in sampled_protocols():
        data = b"".join(ir.convert_stream(stream.protocol, target, [stream.data]))
        events = usual_framing(target).read(data)
        require_valid(stream_defects(target, events), target, data)
        if not _ends_as_blocked_prompt(stream, target):
            fails = stream.failure is not None
            require(ending(target, events) == (not fails, fails), "a wrong ending", data)


def streams_leak_nothing(stream: Stream) -> None:
    """No unknown event or key reaches another protocol, and no signature does without its carrier."""
    secrets = _signatures(_folded(stream.protocol, [stream.data]))
    for target in (protocol for protocol in sampled_protocols() if protocol != stream.protocol):
        data = b"".join(ir.convert_stream(stream.protocol, target, [stream.data])).decode(errors="replace")
        leaked = [word for word in (UNKNOWN, *map(dumps_text, secrets)) if word in data]
        require(not leaked, f"it reached {target}", leaked, data)


def text_is_not_held_back(stream: Stream) -> None:
    """Text leaves as soon as it arrives, unless an earlier block is still open."""
    deltas = list(ir.decode_stream(stream.protocol, [stream.data]))
    for target in sampled_protocols():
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
    boundaries = [place for place in stream.boundaries if place < stream.ending]
    cuts = [cut for cut in stream.cuts[-_MOST_CUTS:] if cut < stream.ending]
    targets = sampled_protocols()
    for turn, length in enumerate([stream.ending - 1, *boundaries[-2:], *cuts], len(stream.data)):
        deltas = list(ir.decode_stream(stream.protocol, [stream.data[:length]]))
        require(ir.fold(deltas).error, f"its first {length} bytes are a success", stream.data[:length])
        # The targets take turns, to save time.
        target = targets[turn % len(targets)]
        data = b"".join(ir.encode_stream(target, deltas))
        finished, failed = ending(target, usual_framing(target).read(data))
        require(failed and not finished, f"{length} bytes end well toward {target}", data)


def _ends_as_blocked_prompt(stream: Stream, target: Protocol) -> bool:
    """Such a stream has the form of one that finished."""
    return stream.failure == ir.AiErrorKind.CONTENT_FILTERED and samples_of(target).errors.blocked_prompt is not None


def _folded(protocol: Protocol, chunks: Iterable[bytes]) -> ir.AiResponse:
    return ir.fold(ir.decode_stream(protocol, chunks))


def _require_alike(plain: ir.AiResponse, streamed: ir.AiResponse, when: str) -> None:
    theirs = meaning.facets(streamed)
    for name, (value, _) in meaning.facets(plain).items():
        require(value == theirs[name].value, f"{name} differs {when}", value, theirs[name].value)


def _signatures(response: ir.AiResponse) -> list[Any]:
    return [secret for _, block in found(response, ir.Block) if (secret := opaque_value(block))]
