"""The laws also hold on every golden wire file, many of which have what no template has."""

import json
from itertools import accumulate

import pytest

import nyro_ir as ir
from nyro_conformance.corpus.wire_names import stream_file
from nyro_generators import laws
from nyro_generators.properties import SUBJECTS
from nyro_generators.registry import plain_path, samples_of, usual_framing
from nyro_generators.wire import Answer, Request
from nyro_generators.wire.errors import Error
from nyro_generators.wire.streams import Stream
from nyro_ir import AiErrorKind as Kind
from tests.golden_corpus import distinct_files

pytestmark = pytest.mark.parametrize("protocol", list(ir.Protocol))


def breaches(examples, held_to):
    found = {}
    for case, example in examples.items():
        for law in held_to:
            try:
                law(example)
            except (laws.Breach, ir.NyroError) as error:
                found[case, law.__name__] = str(error)[:300]
    return found


def test_requests(protocol):
    requests = {
        golden.id: Request(protocol, json.loads(data), plain_path(protocol), {})
        for golden, data in distinct_files(f"{protocol}.request.json")
    }
    assert requests
    assert breaches(requests, SUBJECTS["wire-requests"].laws) == {}


def test_responses(protocol):
    responses = {
        golden.id: Answer(protocol, json.loads(data))
        for golden, data in distinct_files(f"{protocol}.response.json")
        if golden.case.answer.error is None
    }
    assert responses
    assert breaches(responses, SUBJECTS["wire-answers"].laws) == {}


def test_errors(protocol):
    errors = {}
    for golden, data in distinct_files(f"{protocol}.error.json"):
        wire, meant = json.loads(data), golden.case.answer.error
        # Only a stream can break off. In a plain response, that is an error of the server.
        kind = Kind.SERVER_ERROR if meant.root_kind == Kind.UNEXPECTED_EOF else meant.root_kind
        errors[golden.id] = Error(protocol, wire["status"], wire["headers"], wire["body"], kind, meant.retry_after)
    assert errors
    assert breaches(errors, SUBJECTS["wire-errors"].laws) == {}


def test_streams(protocol):
    sound, with_broken_arguments = {}, {}
    for golden, data in distinct_files(stream_file(protocol)):
        calls = [block for block in golden.case.answer.content if isinstance(block, ir.ToolUse)]
        group = with_broken_arguments if any(call.input is None for call in calls) else sound
        group[golden.id] = as_stream(protocol, golden, data)
    assert sound
    assert breaches(sound, SUBJECTS["wire-streams"].laws) == {}
    # A plain response has such arguments replaced where only an object will do. A stream has sent them by then.
    need_repair = (laws.streamed_and_plain_agree, laws.converted_streams_agree, laws.converted_streams_are_valid)
    others = [law for law in SUBJECTS["wire-streams"].laws if law not in need_repair]
    assert breaches(with_broken_arguments, others) == {}


def as_stream(protocol, golden, data):
    framing = usual_framing(protocol)
    chunks = framing.split(data)
    assert b"".join(chunks) == data
    is_ending = samples_of(protocol).streams.is_ending
    needed = b""
    for chunk in chunks:
        needed += chunk
        if any(is_ending(event.payload) for event in framing.read(chunk) if type(event.payload) is dict):
            break
    error = golden.case.answer.error
    return Stream(
        protocol,
        data,
        cuts=(len(data) // 3, len(data) // 2),
        ending=len(needed.rstrip()),
        plain=None if error else json.loads(golden.files[f"{protocol}.response.json"]),
        failure=error and error.root_kind,
        boundaries=tuple(accumulate(map(len, chunks))),
    )
