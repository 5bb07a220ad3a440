import asyncio
import json
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper
from pathlib import Path

import pytest

from nyro_conformance import cli
from nyro_conformance.harness import plan as plans
from nyro_conformance.protocols.registry import specs
from tests.golden_corpus import golden_cases

CHECKED = [spec.protocol for spec in specs()]


@dataclass
class Relays:
    """Writes target files for relay.py, and knows which of their processes are still alive."""

    folder: Path

    def target(self, fault="", *, top="", tables="", routes=tuple(f"{protocol}:{protocol}" for protocol in CHECKED)):
        command = [sys.executable, "-S", str(Path(__file__).with_name("relay.py")), "${port}", "${upstream}", fault]
        text = f'name = "relay"\nurl = "http://127.0.0.1:${{port}}"\nstart = {json.dumps(command)}\n{top}\n'
        text += f"routes = {json.dumps(routes)}\n"
        text += "".join(f'[upstreams.{protocol}]\nmodel = "m"\n' for protocol in CHECKED)
        path = self.folder / f"relay-{fault}.toml"
        path.write_text(f'{text}[env]\nRELAY_PIDS = "{self.folder / "pids"}"\n{tables}')
        return str(path)

    def started(self):
        return (self.folder / "pids").read_text().split() if (self.folder / "pids").exists() else []

    def survivors(self):
        assert self.started(), "no relay was started"
        for _ in range(100):
            alive = [pid for pid in self.started() if _is_running(pid)]
            if not alive:
                break
            time.sleep(0.02)
        return alive


def _is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.fixture
def relays(tmp_path):
    return Relays(tmp_path)


@pytest.fixture
def _corpus_read_once(monkeypatch):
    read = plans.load_corpora
    monkeypatch.setattr(plans, "load_corpora", lambda folders: read(folders) if folders else golden_cases())


@pytest.fixture
def run_plan(_corpus_read_once):
    def run(*arguments, **options):
        results = []
        asyncio.run(plans.Plan(*arguments, **options).run(results.append))
        return sorted(results, key=lambda result: result.key)

    return run


@dataclass
class Finished:
    status: int
    out: str
    err: str


@pytest.fixture
def program():
    """The command line, for a process of its own."""
    return [sys.executable, "-m", "nyro_conformance"]


@pytest.fixture
def nyro(_corpus_read_once, monkeypatch):
    """The command line, in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["nyro-conformance", *map(str, arguments)])
        out, err = (TextIOWrapper(BytesIO(), "utf-8", write_through=True) for _ in range(2))
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ending:
            cli.main()
        return Finished(ending.value.code or 0, *(stream.buffer.getvalue().decode() for stream in (out, err)))

    return run
