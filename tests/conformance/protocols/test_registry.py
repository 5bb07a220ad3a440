"""A protocol that the project knows nothing of is checked with no change to it."""

import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import pytest

from nyro_conformance.protocols.registry import register, spec_of
from nyro_ir import Protocol

ROOT = Path(__file__).parents[3]
TOY = [sys.executable, "-m", "tests.toy_protocol"]
SPEC = spec_of(Protocol.ANTHROPIC)
CASE = {
    "why": "A made-up protocol loses its instruction, its settings or its stop reason.",
    "clients": ["toy", "anthropic"],
    "upstreams": ["toy", "gemini"],
    "request": {
        "system": [{"type": "text", "text": "Be brief."}],
        "messages": [{"role": "user", "content": [{"type": "text", "text": "Count to a thousand."}]}],
        "generation": {"max_tokens": 37, "temperature": 0.25},
    },
    "answer": {
        "content": [{"type": "text", "text": "One, two, three, four, five, six"}],
        "stop_reason": "max_tokens",
        "usage": {"input_tokens": 23, "output_tokens": 37},
    },
}


def run_with_the_toy(folder, gateway, *options):
    start = json.dumps([*TOY, "gateway", gateway, "--port", "${port}", "--upstream", "${upstream}"])
    tables = '[clients.toy]\n[upstreams.toy]\nmodel = "toy"\n[upstreams.gemini]\nmodel = "gemini"\n'
    (folder / "t.toml").write_text(f'name = "t"\nurl = "http://127.0.0.1:${{port}}"\nstart = {start}\n{tables}')
    (folder / "mine").mkdir()
    (folder / "mine/case.json").write_text(json.dumps(CASE))
    command = [*TOY, "run", "--target", folder / "t.toml", "--corpus", folder, "--case", "mine", "--strict", *options]
    done = subprocess.run([*command, "--json", folder / "r.json"], cwd=ROOT, capture_output=True, text=True)
    assert (folder / "r.json").exists(), done.stderr
    results = json.loads((folder / "r.json").read_text())["results"]
    return done, {(one["route"], one["outcome"], *(found["rule"] for found in one["findings"])) for one in results}


def test_a_protocol_from_outside_passes_as_client_and_as_upstream(tmp_path):
    done, verdicts = run_with_the_toy(tmp_path, "sound", "--html", tmp_path / "r.html")
    assert verdicts == {(route, "pass") for route in ("toy:toy", "toy:gemini", "anthropic:toy", "anthropic:gemini")}
    assert (done.returncode, "toy:gemini" in (tmp_path / "r.html").read_text()) == (0, True)


def test_a_fault_on_its_route_is_found(tmp_path):
    done, verdicts = run_with_the_toy(tmp_path, "faulty", "--route", "toy:gemini")
    assert (done.returncode, verdicts) == (1, {("toy:gemini", "fail", "response.stop-reason.changed")})


def parts_of(part):
    yield part
    for field in dataclasses.fields(part):
        inner = getattr(part, field.name)
        if dataclasses.is_dataclass(inner) and ".protocols.facts." in type(inner).__module__:
            yield from parts_of(inner)


@pytest.mark.parametrize("part", list(parts_of(SPEC)), ids=lambda part: type(part).__name__)
def test_a_spec_that_lacks_any_fact_is_refused(part):
    facts = {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}
    for missing in facts:
        with pytest.raises(TypeError, match=missing):
            type(part)(**{name: value for name, value in facts.items() if name != missing})


def test_a_spec_that_lacks_a_row_of_the_carry_table_is_refused():
    with pytest.raises(TypeError, match="no carry entry for media"):
        dataclasses.replace(SPEC, carry={feature: "must" for feature in SPEC.carry if feature != "media"})


def test_a_protocol_has_one_spec():
    with pytest.raises(ValueError, match="has a spec already"):
        register(dataclasses.replace(SPEC, title="Another"))
