"""The IR and the translations of a model-written sample, so that a change to a codec is a diff to review.

After a change that is meant, run `pytest tests/nyro_ir/test_snapshots.py --snapshot-update`.
"""

from pathlib import Path

import pytest

import nyro_ir as ir
from nyro_ir.jsonio import pretty
from tests.nyro_ir.traffic import CROSSINGS, PROTOCOLS, converted

SAMPLES = Path(__file__).with_name("samples")
each_crossing = pytest.mark.parametrize(("source", "target"), CROSSINGS)


def sample_request(protocol):
    body = (SAMPLES / f"{protocol}.request.json").read_bytes()
    return ir.decode_request(protocol, body, path="/v1beta/models/gemini-3-pro:generateContent")


def sample_response(protocol):
    return ir.decode_response(protocol, (SAMPLES / f"{protocol}.response.json").read_bytes())


def shown(first_line, wire):
    return "\n".join(
        [first_line, pretty(wire.body).decode(), *(f"lost {loss.path}: {loss.reason}" for loss in wire.losses)]
    )


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("sample", [sample_request, sample_response])
def test_the_ir(sample, protocol, snapshot):
    assert pretty(ir.to_json(sample(protocol))).decode() == snapshot


@each_crossing
def test_a_translated_request(source, target, snapshot):
    wire = ir.encode_request(target, sample_request(source))
    assert shown(f"POST {wire.path}", wire) == snapshot


@each_crossing
def test_a_translated_response(source, target, snapshot):
    wire = ir.encode_response(target, sample_response(source))
    assert shown(str(wire.status), wire) == snapshot


@each_crossing
def test_a_translated_stream(source, target, snapshot):
    stream = b"".join(ir.encode_stream(source, ir.unfold(sample_response(source))))
    assert converted(source, target, stream).decode().replace("\n\n", "\n") == snapshot
