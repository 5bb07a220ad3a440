"""The AWS event stream, held against botocore's reader."""

import random
import struct
from zlib import crc32

import pytest
from botocore.eventstream import EventStreamBuffer

import nyro_ir as ir
from nyro_ir.framing.event_stream import EventStreamParser, EventStreamWriter
from nyro_ir.jsonio import MAX_BYTES
from tests.nyro_ir.traffic import BEDROCK, folded, frames, text_of

HALF = frames(("messageStart", {"role": "assistant"}), ("contentBlockDelta", {"delta": {"text": "Hal"}}))
NEXT = frames(("contentBlockDelta", {"delta": {"text": "f"}}))
SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}


def checked(data):
    return data + crc32(data).to_bytes(4)


def prelude(size, headers_size):
    return checked(struct.pack(">II", size, headers_size))


def frame(headers, payload=b""):
    return checked(prelude(16 + len(headers) + len(payload), len(headers)) + headers + payload)


def header(name, value, kind=7):
    size = b"" if kind in SIZES else len(value).to_bytes(2)
    return bytes([len(name)]) + name + bytes([kind]) + size + value


def flipped(data, position):
    return data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]


def ours(chunks):
    parser = EventStreamParser()
    return [(one.name, one.data) for chunk in chunks for one in parser.feed(chunk)]


def botocores(data):
    buffer = EventStreamBuffer()
    buffer.add_data(data)
    return [(message.headers.get(":event-type"), message.payload) for message in buffer]


def random_headers(dice):
    headers = [header(b":event-type", f"évent{dice.random()}".encode())]
    for kind in dice.sample(range(10), dice.randrange(10)):
        size = SIZES.get(kind, dice.randrange(20))
        headers.append(header(b"h%d" % kind, b"x" * size if kind == 7 else dice.randbytes(size), kind))
    dice.shuffle(headers)
    return b"".join(headers)


def cut_up(data, dice):
    cuts = sorted(dice.choices(range(len(data) + 1), k=dice.randrange(30)))
    return [data[start:end] for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True)]


def test_frames_with_every_type_of_header_are_read_as_botocore_reads_them():
    dice = random.Random(1)
    for _ in range(200):
        data = b"".join(frame(random_headers(dice), dice.randbytes(dice.randrange(60))) for _ in range(3))
        assert ours(cut_up(data, dice)) == botocores(data)


def test_botocore_reads_what_is_written():
    writer, buffer = EventStreamWriter(), EventStreamBuffer()
    buffer.add_data(writer.write(b"{}", "metadata") + writer.write(b"[]", "exception:throttlingException"))
    json = {":content-type": "application/json"}
    assert [(message.headers, message.payload) for message in buffer] == [
        (json | {":message-type": "event", ":event-type": "metadata"}, b"{}"),
        (json | {":message-type": "exception", ":exception-type": "throttlingException"}, b"[]"),
    ]


def test_a_flipped_bit_anywhere_in_a_frame_is_refused():
    for position in range(len(NEXT)):
        with pytest.raises(ir.DecodeError, match="prelude" if position < 12 else "message checksum"):
            ours([flipped(NEXT, position)])


def test_damaged_headers_under_good_checksums_are_refused_or_read_as_botocore_does():
    dice, refused, compared = random.Random(2), 0, 0
    for _ in range(3000):
        headers = bytearray(random_headers(dice))
        headers[dice.randrange(len(headers))] = dice.randrange(dice.choice([12, 256]))
        data = frame(bytes(headers[: dice.choice([None, dice.randrange(len(headers))])]), b"{}")
        try:
            read = ours(cut_up(data, dice))
            official = botocores(data)
        except ir.DecodeError:
            refused += 1
        except UnicodeDecodeError:
            continue
        else:
            compared += 1
            assert read == official or type(official[0][0]) is not str
    assert min(refused, compared) > 500


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (flipped(NEXT, 2), "checksum of a frame's prelude is wrong"),
        (flipped(NEXT, 40), "message checksum is wrong"),
        (prelude(15, 0), "length, 15, is too short"),
        (prelude(100, 85), "length, 100, is too short"),
        (prelude(MAX_BYTES + 1, 0), "limit of 64 MiB"),
        (frame(b"\x05ab"), "runs past"),
        (frame(header(b"h", b"", 10)), "unknown type 10"),
        (frame(b"", b"{}"), "no :event-type"),
        (b'data: {"text": "f"}\n\n', "starts with b'data: "),
    ],
    ids=lambda value: value if type(value) is str else "",
)
def test_a_bad_frame_is_named_and_loses_nothing_before_it(bad, words):
    decoder = ir.StreamDecoder(BEDROCK)
    with pytest.raises(ir.DecodeError, match=words) as refusal:
        decoder.feed(HALF + bad + NEXT)
    answer = ir.fold(decoder.close())
    assert (refusal.value.pointer, text_of(answer), answer.error.kind) == ("/2", "Hal", "stream_mid_error")


@pytest.mark.parametrize(("kept", "words"), [(5, "inside its prelude"), (30, f"after 30 of its {len(NEXT)} bytes")])
def test_a_cut_frame_is_named_and_loses_nothing_before_it(kept, words):
    answer = folded(BEDROCK, HALF + NEXT[:kept])
    assert (text_of(answer), answer.error.kind) == ("Hal", "unexpected_eof")
    assert words in answer.error.message


def test_an_error_that_is_all_in_the_headers_ends_the_stream():
    values = {b":message-type": b"error", b":error-code": b"ThrottlingException", b":error-message": b"Slow."}
    error = folded(BEDROCK, HALF + frame(b"".join(map(header, values, values.values())))).error
    assert (error.cause, error.message) == ("rate_limit_error", "Slow.")


def test_neither_many_chunks_of_a_frame_nor_many_frames_of_a_chunk_take_quadratic_time():
    # Either would move more than 100 GB if the buffer were copied at each step.
    large = frame(b"", bytes(1 << 23))
    assert len(ours(large[start : start + 128] for start in range(0, len(large), 128))) == 1
    assert len(ours([frame(b"", bytes(240)) * 40_000])) == 40_000
