"""Framings turn bytes into frames and back, and the codecs work over any of them."""

import json
from zlib import crc32

import pytest
from msgspec.structs import replace

import nyro_ir as ir
from nyro_ir import codecs
from nyro_ir.framing import Frame, FrameParser, FrameWriter, Framing, parser_for
from nyro_ir.framing.json_array import JSON_ARRAY
from nyro_ir.framing.sse import SSE
from tests.nyro_ir.traffic import ANTHROPIC, GEMINI, folded, text_of
from tests.toy_protocol.registration import toy_codec

PAYLOADS = [b'{"a":"}\\"{"}', '{"b":{"c":"é\u2028"}}'.encode(), b"{}"]
ANSWER = ir.AiResponse("a1", "m", [ir.Text("Because.")], ir.StopReason.END_TURN)


class BinaryParser(FrameParser):
    """Each frame is its length, its checksum and its data."""

    def __init__(self):
        self.buffer = b""

    def feed(self, chunk):
        self.buffer += chunk
        while len(self.buffer) >= (end := 8 + int.from_bytes(self.buffer[:4])):
            checksum, data, self.buffer = self.buffer[4:8], self.buffer[8:end], self.buffer[end:]
            if crc32(data).to_bytes(4) != checksum:
                raise ir.DecodeError("the checksum is wrong")
            yield Frame(None, data)

    def close(self):
        return []


class BinaryWriter(FrameWriter):
    def write(self, data, name=None):
        return len(data).to_bytes(4) + crc32(data).to_bytes(4) + data


BINARY = Framing(
    name="binary", content_type="application/octet-stream", first_bytes=b"\0", parser=BinaryParser, writer=BinaryWriter
)


def bytewise(data):
    return [data[at : at + 1] for at in range(len(data))]


def encoded(protocol, deltas, **options):
    encoder = ir.StreamEncoder(protocol, **options)
    return b"".join(map(encoder.feed, deltas)) + encoder.close()


@pytest.fixture
def binary_toy():
    with toy_codec() as codec:
        codecs.register(replace(codec, framings=(BINARY,)))
        yield


@pytest.mark.parametrize("framing", [SSE, JSON_ARRAY, BINARY], ids=lambda framing: framing.name)
@pytest.mark.parametrize("count", [0, 1, 3])
def test_the_first_byte_names_the_framing_and_frames_come_back_however_they_are_cut(framing, count):
    writer, parser = framing.writer(), parser_for([SSE, JSON_ARRAY, BINARY])
    data = b"".join(map(writer.write, PAYLOADS[:count])) + writer.close()
    frames = [frame for byte in bytewise(data) for frame in parser.feed(byte)] + list(parser.close())
    assert frames == [Frame(None, payload) for payload in PAYLOADS[:count]]


def test_the_name_of_an_event_cannot_start_a_new_line():
    assert SSE.parser().feed(SSE.writer().write(b"{}", "a\n\ndata: 1")) == [Frame("a\\n\\ndata: 1", b"{}")]


@pytest.mark.parametrize("end", [None, -1], ids=["whole", "cut"])
def test_geminis_stream_can_be_written_as_one_json_array(end):
    deltas = list(ir.unfold(ANSWER, piece_length=3))[:end]
    data = encoded(GEMINI, deltas, framing="json-array")
    assert len(json.loads(data)) == 4
    assert folded(GEMINI, data) == folded(GEMINI, encoded(GEMINI, deltas))
    assert ir.StreamEncoder(GEMINI, framing="json-array").content_type == "application/json"


def test_a_framing_that_the_protocol_lacks_is_refused():
    with pytest.raises(ir.UnknownFraming, match="anthropic has no framing 'json-array'; use one of sse"):
        ir.StreamEncoder(ANTHROPIC, framing="json-array")


def test_a_stream_converts_to_and_from_a_binary_framing(binary_toy):
    data = b"".join(ir.convert_stream(ANTHROPIC, "toy", encoded(ANTHROPIC, ir.unfold(ANSWER))))
    assert data.startswith(b"\0\0\0")
    back = folded(ANTHROPIC, *ir.convert_stream("toy", ANTHROPIC, bytewise(data)))
    assert (text_of(back), back.error) == ("Because.", None)


def test_nothing_is_lost_before_a_bad_binary_frame(binary_toy):
    decoder = ir.StreamDecoder("toy")
    with pytest.raises(ir.DecodeError, match="/2: the checksum is wrong"):
        decoder.feed(encoded("toy", ir.unfold(ANSWER))[:-1] + b"!")
    answer = ir.fold(decoder.close())
    assert (text_of(answer), answer.error.kind) == ("Because.", "stream_mid_error")
