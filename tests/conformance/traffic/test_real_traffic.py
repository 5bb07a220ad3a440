"""Lint and import on real recordings, as they are and damaged."""

import json
import random

import pytest

from nyro_conformance.framing import SSE, parsed
from nyro_conformance.protocols.side_calls import count_at
from nyro_conformance.traffic.entries import Found
from nyro_conformance.traffic.linting import lint
from nyro_conformance.traffic.recorders import from_record
from nyro_conformance.traffic.secrets import Secrets
from tests.conformance.traffic.damage import DAMAGE, Parts
from tests.conformance.traffic.recorded import lines, outcomes
from tests.conftest import RECORDINGS

HAND_EDITED: set[str] = set()
"""Accepted first-party exchanges that may fail, because they are shown to be edited. There is none."""

PREDICTED = {
    "638b5d13c625": "api.model.setting",
    "99c7cda22193": "api.model.setting",
    "113631f7476c": "api.model.thinking",
    "1de408235171": "api.gemini.schema",
    "4e4b6a718d94": "api.chat.media",
    "bcc7f3ac4278": "api.chat.media",
    "8cbc10f16787": "api.chat.strict-schema",
    "c8a91e659542": "api.responses.media",
    "8efe9f2ad64c": "api.responses.range",
    "cd20553c6ccc": "api.responses.range",
    "bd81fe2df836": "api.responses.strict-schema",
    "8e0f1c764b5b": "api.responses.item-id",
}
"""The other refusals depend on what the table of models has no word for, or on what a URL serves."""


def linted(record, **options):
    return lint(Found(record["id"], from_record(record)), Secrets(), **options)


def is_count(record):
    return count_at((record["request"] or {}).get("path") or "") is not None


@pytest.fixture(scope="module")
def accepted(recordings):
    return [
        each for each in recordings if each["first_party"] and each["response"] and each["response"]["status"] == 200
    ]


@pytest.mark.parametrize("snapshot", [None, "2026-05-14"])
def test_no_accepted_first_party_exchange_fails(accepted, snapshot):
    assert {each["id"] for each in accepted if linted(each, snapshot=snapshot).outcome != "pass"} == HAND_EDITED


def test_first_party_errors_have_valid_envelopes_and_the_rules_predict_the_refusals(recordings):
    refused = [each for each in recordings if each["first_party"] and (each["response"] or {}).get("status") != 200]
    found = {each["id"]: [finding.rule for finding in linted(each).findings] for each in refused}
    explained = {name: rules[0] for name, rules in found.items() if rules and not rules[0].startswith("schema.")}
    assert explained == PREDICTED


def test_a_body_alone_is_never_taken_for_another_protocol(accepted):
    for each in accepted:
        request, response = each["request"] and {**each["request"], "path": ""}, each["response"]
        for alone in filter(lambda half: any(half.values()), ({"request": request}, {"response": response})):
            result = linted({"id": each["id"], **alone})
            assert result.protocol == each["protocol"] or ("request" in alone and "--protocol" in result.reason)


@pytest.mark.parametrize("damage", DAMAGE, ids=lambda damage: damage.name)
def test_damaged_copies_of_real_traffic_fail(accepted, damage):
    own = [each for each in accepted if each["protocol"] == damage.protocol and not is_count(each)]
    random.Random(0).shuffle(own)
    passed, tried = [], 0
    for each in own:
        body = each["response"]["body"]
        is_stream = not body.lstrip().startswith("{")
        if tried == 12 or (damage.part != "request" and is_stream != (damage.part == "events")):
            continue
        answer = [event.payload or "[DONE]" for event in SSE.read(body.encode())] if is_stream else parsed(body)
        if damaged := damage.apply(Parts(each, answer)):
            tried += 1
            passed += [each["id"]] if linted(damaged).outcome != "fail" else []
    assert tried
    assert passed == []


def test_the_cassettes_lint_import_and_pass_on_every_route(recordings, command):
    cassettes = sorted((RECORDINGS / "cassettes").iterdir())
    assert outcomes(command("lint", *cassettes, "--json", "report.json")) == ["pass"] * 11
    imported = command("import", *cassettes, "--to", "cases")
    assert imported.text.count(": 25 routes\n") == 11


def test_recorded_exchanges_import_and_pass_on_their_own_route_at_least(recordings, command, tmp_path):
    small = [each for each in recordings if each["first_party"] and len(json.dumps(each)) < 20_000]
    (tmp_path / "log.jsonl").write_text(lines(*random.Random(0).sample(small, 12)))
    imported = command("import", "log.jsonl", "--to", "cases")
    assert (imported.status, imported.text.count("written  ")) == (0, 12)
    assert "even the reference gateway fails" not in imported.text
