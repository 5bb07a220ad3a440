import dataclasses
import subprocess
import sys

import pytest

from nyro_generators import laws, registry, strategies
from nyro_generators.properties import SUBJECTS, Subject, prove


@pytest.mark.parametrize("name", SUBJECTS)
def test_the_laws_hold(name):
    """A sample. `nox -s conformance` proves each on 100 examples."""
    assert prove(SUBJECTS[name], examples=10) >= 10


def test_every_law_has_a_subject():
    assert {law.__name__ for subject in SUBJECTS.values() for law in subject.laws} == set(laws.__all__) - {"Breach"}


def test_the_module_runs_the_subjects_that_it_is_given(tmp_path):
    command = [sys.executable, "-m", "nyro_generators", "--examples", "5", "wire-errors"]
    finished = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    assert finished.stdout == "wire-errors: 2 laws hold on 5 examples\n"


def test_a_protocol_without_samples_is_left_out_and_refused_by_name(monkeypatch):
    *others, last = registry.specs()
    monkeypatch.setattr(registry, "specs", lambda: (*others, dataclasses.replace(last, samples=None)))
    seen = set()
    prove(Subject(strategies.wire_errors(), [lambda error: seen.add(error.protocol)]))
    assert seen == {spec.protocol for spec in others}
    with pytest.raises(ValueError, match=f"{last.protocol} has no samples"):
        strategies.wire_requests(last.protocol)


def test_the_fuzzer_and_the_specs_load_no_hypothesis():
    program = "import sys, nyro_conformance.fuzzing.campaign; sys.exit('hypothesis' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
