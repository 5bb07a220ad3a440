import sys
from typing import NamedTuple

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from nyro_conformance.cli import main
from nyro_conformance.reports import write_reports


class TextFile(SingleFileSnapshotExtension):
    file_extension = "txt"
    _write_mode = WriteMode.TEXT


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def text_snapshot(snapshot):
    return snapshot.use_extension(TextFile)


@pytest.fixture
def saved(tmp_path):
    def save(report, name="report.json"):
        write_reports([report], json=tmp_path / name)
        return tmp_path / name

    return save


@pytest.fixture
def cli(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.delenv("FORCE_COLOR", raising=False)
        monkeypatch.setattr(sys, "argv", ["nyro-conformance", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Ran(stop.value.code, *capsys.readouterr())

    return run
