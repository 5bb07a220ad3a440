"""Inputs whose verdict is known from a vendor's documentation or SDK. They are read in place, beside the recordings."""

import json

import pytest

from nyro_conformance.rules import MUST
from nyro_conformance.traffic.entries import Found
from nyro_conformance.traffic.linting import lint
from nyro_conformance.traffic.recorders import from_record
from nyro_conformance.traffic.secrets import Secrets
from tests.conftest import RECORDINGS

INPUTS = RECORDINGS.parent / "inputs" / "lint.jsonl"


def known_inputs():
    if not INPUTS.is_file():
        return []
    return [json.loads(line) for line in INPUTS.read_bytes().splitlines() if line.strip()]


@pytest.mark.skipif(not INPUTS.is_file(), reason="no inputs/lint.jsonl beside the folder that NYRO_RECORDINGS names")
@pytest.mark.parametrize("record", known_inputs(), ids=lambda record: record["id"])
def test_an_input_gets_its_verdict(record):
    result = lint(Found(record["id"], from_record(record)), Secrets())
    assert result.outcome != "error", result.reason
    musts = [finding.rule for finding in result.findings if finding.level == MUST]
    holds = {"must": bool(musts), "finding": bool(result.findings), "no-must": not musts}
    assert holds[record["expect"]], f"{record['why']} Found: {[finding.rule for finding in result.findings]}"
