import json
from typing import NamedTuple

import pytest

from nyro_conformance.cli import main


class Ran(NamedTuple):
    status: int
    text: str
    results: list


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the command line in a scratch folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["nyro-conformance", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        report = tmp_path / "report.json"
        results = json.loads(report.read_bytes())["results"] if report.exists() else []
        report.unlink(missing_ok=True)
        return Ran(exit.value.code, "".join(capsys.readouterr()), results)

    return run


@pytest.fixture
def lint(command, tmp_path):
    """Lints a file that has no telling name."""

    def run(content, *options):
        (tmp_path / "traffic").write_bytes(content if type(content) is bytes else content.encode())
        return command("lint", "traffic", "--json", "report.json", *options)

    return run
