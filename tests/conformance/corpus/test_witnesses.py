"""The wire files say what their cases say, by the word of something other than the encoders that wrote them."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest

import nyro_ir as ir
from nyro_conformance.corpus.case import Witness
from nyro_conformance.corpus.wire_names import stream_file
from nyro_conformance.corpus.witnesses import contradictions
from tests.conformance.judge.in_process import corpus

SWAP_PROBE = """
import sys
from pathlib import Path
from nyro_conformance.corpus.folders import load_corpus
from nyro_conformance.exceptions import SetupError

try:
    load_corpus(Path(sys.argv[1]))
except SetupError as error:
    print(error)
"""


def test_every_witness_is_borne_out():
    assert [line for golden in corpus().values() for line in contradictions(golden)] == []


@pytest.mark.parametrize(
    ("witness", "told"),
    [
        (Witness("openai-chat.request.json", "/temperature", 0.85), "has 0.35 at /temperature, not 0.85"),
        (Witness("openai-chat.request.json", "/seed", 1), "has nothing at /seed"),
        (Witness("openai-chat.response.sse", "/0/choices/0/index", False), "has 0 at /0/choices/0/index, not false"),
        (Witness("gemini.error.json", "/status", 400), "there is no gemini.error.json"),
    ],
)
def test_a_false_witness_is_named(witness, told):
    golden = corpus()["settings/temperature-and-top-p"]
    [line] = contradictions(replace(golden, case=msgspec.structs.replace(golden.case, witnesses=[witness])))
    assert told in line


def test_each_error_on_the_wire_is_of_the_kind_that_its_case_says():
    wrong = {}
    for golden in corpus().values():
        for protocol in golden.case.upstreams:
            if (data := golden.files.get(f"{protocol}.error.json")) and not golden.files.get(stream_file(protocol)):
                wire, authored = json.loads(data), golden.case.answer.error
                read = ir.decode_error(protocol, wire["status"], wire["body"], headers=wire["headers"])
                if (read.kind, read.retry_after) != (authored.kind, authored.retry_after):
                    wrong[golden.id, protocol] = read
    assert wrong == {}


def test_swapping_two_rows_of_each_homing_table_contradicts_a_witness(tmp_path):
    package = Path(shutil.copytree(Path(ir.__file__).parent, tmp_path / "nyro_ir"))
    for protocol in ir.Protocol:
        table = package / "codecs" / protocol.name.lower() / "homing.toml"
        one, other = '"generation.temperature"', '"generation.top_p"'
        table.write_text(other.join(part.replace(other, one) for part in table.read_text().split(one)))
    case = Path(__file__).parents[3] / "golden/cases/settings/temperature-and-top-p"
    command = [sys.executable, "-c", SWAP_PROBE, str(case)]
    path = os.pathsep.join([str(tmp_path), *sys.path])
    told = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}, text=True)
    assert [protocol for protocol in ir.Protocol if f"{protocol}.request.json has 0.85" not in told] == []
