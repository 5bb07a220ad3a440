import shlex
import sys
from pathlib import Path

import pytest


@pytest.fixture
def fake_agent(tmp_path):
    """Writes a program that runs the shell commands `before`, and then fake_agent.py."""

    def write(habit="plain", before=""):
        command = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("fake_agent.py")), habit])
        path = tmp_path / f"agent {habit}"
        path.write_text(f'#!/bin/sh\n{before}\nexec {command} "$@"\n')
        path.chmod(0o755)
        return path

    return write
