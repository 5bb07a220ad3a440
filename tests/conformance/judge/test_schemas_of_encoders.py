"""What the encoders write meets the target's schema, with no key or word that the SDKs do not declare."""

import json
from collections import defaultdict
from contextlib import suppress
from itertools import permutations

import pytest

import nyro_ir as ir
from nyro_conformance.judge.validity.schemas import check_schema
from nyro_conformance.location import GOLDEN
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.sdk.impact import messages
from tests.golden_corpus import distinct_files, golden_cases
from tests.nyro_ir.traffic import body_of

PATHS = {"gemini": "/v1beta/models/gemini-3:generateContent", "bedrock": "/model/anthropic.claude-x/converse"}
each_crossing = pytest.mark.parametrize(("source", "target"), list(permutations(map(str, ir.Protocol), 2)))


def recorded_as(source, request):
    return request.getfixturevalue("converse_recordings" if source == "bedrock" else "recordings")


def files_of(protocol):
    names = {name for golden in golden_cases() for name in golden.files if name.startswith(f"{protocol}.")}
    return [(golden, name, data) for name in sorted(names) for golden, data in distinct_files(name)]


def breaches(protocol, written):
    """Each finding with the first sources that give it. `written` has a source's name, a kind, a body and headers."""
    found, count = defaultdict(list), 0
    for name, kind, body, headers in written:
        count += 1
        for violation in check_schema(protocol, kind, body, headers=headers, closed=True):
            found[violation.message].append(name)
    assert count
    return "\n".join(f"{message} {sorted(set(names))[:3]}" for message, names in found.items())


def converted_request(source, target, body, path, headers):
    with suppress(ir.Untranslatable):
        wire = ir.convert_request(source, target, body, path=path, headers=headers)
        yield "request", wire.body, wire.headers


def converted_answer(source, target, status, data):
    if status != 200:
        wire = ir.encode_error(target, ir.decode_error(source, status, data))
    elif data.lstrip().startswith(b"{"):
        wire = ir.convert_response(source, target, data)
    else:
        events = spec_of(target).framings[0].read(b"".join(ir.convert_stream(source, target, [data])))
        return [("event", event.payload, None) for event in events if not event.is_done]
    return [("response" if wire.status == 200 else "error", wire.body, None)]


def converted_file(source, target, golden, name, data):
    if name.endswith("request.json"):
        return converted_request(source, target, data, PATHS.get(source), golden.case.request.vendor.ingress)
    if name.endswith("error.json"):
        error = json.loads(data)
        body = error["body"] if isinstance(error["body"], str) else json.dumps(error["body"])
        # An error that came with a 200 is still an error.
        return converted_answer(source, target, max(error["status"], 400), body.encode())
    return converted_answer(source, target, 200, data)


@pytest.mark.parametrize("protocol", list(ir.Protocol))
def test_the_generated_wire_files_meet_their_schemas(protocol):
    written = (
        (golden.id, kind, body, golden.case.request.vendor.ingress)
        for golden, name, data in files_of(protocol)
        if not (GOLDEN / "cases" / golden.id / name).exists()
        for kind, body in messages(name, data)
    )
    assert breaches(protocol, written) == ""


@each_crossing
def test_every_wire_file_of_the_corpus_is_valid_once_converted(source, target):
    written = (
        (golden.id, *message)
        for golden, name, data in files_of(source)
        for message in converted_file(source, target, golden, name, data)
    )
    assert breaches(target, written) == ""


@each_crossing
def test_every_accepted_recorded_request_is_valid_once_converted(source, target, request):
    written = (
        (record["id"], *message)
        for record in recorded_as(source, request)
        if record["protocol"] == source
        and (sent := record["request"])
        and (record["response"] or {}).get("status") == 200
        for message in converted_request(source, target, sent["body"], sent["path"], sent["headers"])
    )
    assert breaches(target, written) == ""


@each_crossing
def test_every_recorded_answer_is_valid_once_converted(source, target, request):
    written = (
        (record["id"], *message)
        for record in recorded_as(source, request)
        if record["protocol"] == source and record["first_party"] and (answer := record["response"])
        for message in converted_answer(source, target, answer["status"], body_of(answer))
    )
    assert breaches(target, written) == ""
