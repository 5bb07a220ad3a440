"""Every reader refuses input past the limits, by name, in a process that may not grow by more than `ALLOWANCE`."""

import json
import subprocess
import sys
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from zlib import crc32

import pytest

import nyro_ir as ir
from nyro_ir import opentrans
from nyro_ir.codecs import codec
from nyro_ir.framing import sse
from nyro_ir.jsonio import MAX_BYTES, MAX_DEPTH

ALLOWANCE = 2 * MAX_BYTES
PIECE = 1 << 20
BODY_READERS = {
    "decode_request": ir.decode_request,
    "decode_response": ir.decode_response,
    "normalize_request": opentrans.normalize_request,
    "normalize_response": opentrans.normalize_response,
    "from_json": lambda protocol, body: ir.from_json(ir.AiRequest, body),
}
STREAM_READERS = {"decode_stream": ir.decode_stream, "normalize_stream_events": opentrans.normalize_stream_events}
ENDLESS = {
    "line": (b'data: {"a":"', b"a" * PIECE),
    "comment": (b":", b"a" * PIECE),
    "event of many lines": (b"", (b"data: " + b"a" * 1017 + b"\n") * 1024),
    "bare object": (b"{\n", (b"a" * 1023 + b"\n") * 1024),
}
DEEP = {
    "one level too deep": b'{"a":' * (MAX_DEPTH + 1) + b"1" + b"}" * (MAX_DEPTH + 1),
    "too deep and empty": b'{"a":' + b"[" * MAX_DEPTH + b"]" * MAX_DEPTH + b"}",
    "too deep after a surrogate": b'{"s":"\\ud800","a":' + b"[" * MAX_DEPTH + b"]" * MAX_DEPTH + b"}",
    "far too deep": b'{"a":' + b"[" * PIECE + b"]" * PIECE + b"}",
}


def too_large(body):
    for protocol in ir.Protocol:
        yield f"decode_error {protocol}", partial(ir.decode_error, protocol, 500, body)
        for name, read in BODY_READERS.items():
            yield f"{name} {protocol}", partial(read, protocol, body)
        for name, read in STREAM_READERS.items():
            yield f"{name} {protocol}", partial(list, read(protocol, too_long_an_event(protocol)))
    for shape, parts in ENDLESS.items():
        yield shape, partial(list, ir.decode_stream("anthropic", endless(*parts)))
    yield "a whole transcript", partial(sse.parse, body)
    yield "an element of an array", partial(list, ir.decode_stream("gemini", endless(b'[{"a":"', b"a" * PIECE)))
    yield "a gap in an array", partial(list, ir.decode_stream("gemini", endless(b"[", b" " * PIECE)))


def too_deep():
    for shape, body in DEEP.items():
        yield f"array {shape}", partial(list, ir.decode_stream("gemini", [b"[" + body + b"]"]))
        for protocol in ir.Protocol:
            for name, read in BODY_READERS.items():
                yield f"{name} {protocol} {shape}", partial(read, protocol, body)
            for name, read in STREAM_READERS.items():
                yield f"{name} {protocol} {shape}", partial(list, read(protocol, [framed(protocol, body)]))


def framed(protocol, data):
    return codec(protocol).framings[0].writer().write(data, "event")


def too_long_an_event(protocol):
    if codec(protocol).framings[0] is sse.SSE:
        return endless(*ENDLESS["line"])
    sizes = (MAX_BYTES + 1).to_bytes(4) + bytes(4)
    return endless(sizes + crc32(sizes).to_bytes(4), b"a" * PIECE)


def endless(opening, piece):
    return chain([opening], repeat(piece))


def outcome(read):
    try:
        read()
    except (ir.DecodeError, MemoryError) as error:
        return repr(error)
    return "accepted"


def outcomes_under_the_cap():
    import resource

    body = b" " * (MAX_BYTES + 1)
    size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + ALLOWANCE, size + ALLOWANCE))
    readers = {"large": too_large(body), "deep": too_deep(), "greedy": [("cap", partial(bytearray, ALLOWANCE + PIECE))]}
    return {limit: {name: outcome(read) for name, read in named} for limit, named in readers.items()}


@pytest.fixture(scope="module")
def outcomes():
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a cap on the address space")
    found = json.loads(subprocess.check_output([sys.executable, __file__]))
    assert found["greedy"] == {"cap": "MemoryError()"}
    return found


@pytest.mark.parametrize(("limit", "words"), [("large", "limit of 64 MiB"), ("deep", "limit of 256 levels")])
def test_every_reader_refuses_what_is_past_a_limit(outcomes, limit, words):
    assert outcomes[limit]
    assert {name: said for name, said in outcomes[limit].items() if words not in said} == {}


def test_a_body_at_both_limits_is_read():
    body = b'{"messages":[],"a":' + b"[" * (MAX_DEPTH - 1) + b"1" + b"]" * (MAX_DEPTH - 1) + b"}"
    assert "a" in ir.decode_request("openai-chat", body.ljust(MAX_BYTES)).extra


def test_arguments_and_an_error_body_that_are_too_deep_are_kept_as_text():
    text = DEEP["one level too deep"].decode()
    call = ir.ToolUse("c", "f", arguments=text)
    assert (call.input, call.arguments_text()) == (None, text)
    assert ir.decode_error("anthropic", 500, text).message == text


if __name__ == "__main__":
    print(json.dumps(outcomes_under_the_cap()))
