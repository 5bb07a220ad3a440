import subprocess
import sys

import pytest

from nyro_generators import laws
from nyro_generators.properties import SUBJECTS, prove


@pytest.mark.parametrize("name", SUBJECTS)
def test_the_laws_hold(name):
    assert prove(SUBJECTS[name]) >= 100


def test_every_law_has_a_subject():
    assert {law.__name__ for subject in SUBJECTS.values() for law in subject.laws} == set(laws.__all__) - {"Breach"}


def test_the_module_runs_the_subjects_that_it_is_given(tmp_path):
    command = [sys.executable, "-m", "nyro_generators", "--examples", "5", "wire-errors"]
    finished = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    assert finished.stdout == "wire-errors: 2 laws hold on 5 examples\n"
