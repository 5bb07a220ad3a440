import json
import sys
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from typer.testing import CliRunner

from nyro_conformance.cli import app
from nyro_conformance.exceptions import SetupError
from nyro_conformance.schemas.store import SCHEMAS
from nyro_conformance.sdk.npm import parse_specs
from nyro_conformance.sdk.snapshot import committed, named, save

BASE = committed("2026-05-14")


def with_openai(version):
    manifest = json.loads(BASE.files["snapshot.json"])
    manifest["sdks"]["openai"]["version"] = version
    return replace(BASE, name=None, files={**BASE.files, "snapshot.json": json.dumps(manifest).encode()})


def failure_of(*arguments):
    """The complaint of a command that has left the snapshots as they were."""
    before = {path: path.stat().st_mtime_ns for path in SCHEMAS.rglob("*")}
    error = CliRunner().invoke(app, arguments).exception
    assert isinstance(error, SetupError)
    assert {path: path.stat().st_mtime_ns for path in SCHEMAS.rglob("*")} == before
    return str(error)


def test_a_spec_is_a_known_package_at_an_exact_version_or_latest():
    specs = ["@google/genai@3.6.1", "openai@latest", "@anthropic-ai/sdk@2.0.0-beta.1", "openai@latest"]
    assert parse_specs(specs) == {"@google/genai": "3.6.1", "openai": "latest", "@anthropic-ai/sdk": "2.0.0-beta.1"}


@pytest.mark.parametrize(
    ("specs", "complaint"),
    [
        (["openai"], "not NAME@VERSION"),
        (["anthropic@1.0.0"], "one of these names: openai, @anthropic-ai/sdk, @google/genai"),
        (["openai@^7"], "has to be exact"),
        (["openai@file:../other"], "has to be exact"),
        (["openai@7.0.0", "openai@7.1.0"], "two versions"),
    ],
)
def test_any_other_spec_is_refused(specs, complaint):
    assert complaint in failure_of("bump", *specs)


@pytest.mark.parametrize("command", [["bump"], ["drift", "--sdk"]])
def test_without_node_a_command_says_so(command, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "needs Node.js" in failure_of(*command, "openai@latest")


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for npm is a shell script")
def test_an_unknown_version_gets_npms_own_words_and_install_scripts_are_off(monkeypatch, tmp_path):
    answer = json.dumps({"error": {"summary": "No matching version found for openai@0.0.404."}})
    (tmp_path / "npm").write_text(f"#!/bin/sh\necho \"$@\" > '{tmp_path}/arguments'\necho '{answer}'\nexit 1\n")
    (tmp_path / "npm").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert failure_of("bump", "openai@0.0.404").endswith(": No matching version found for openai@0.0.404.")
    assert "--ignore-scripts" in (tmp_path / "arguments").read_text().split()


def test_newer_versions_take_todays_date_and_the_same_ones_keep_their_name():
    before = datetime.now(UTC).date().isoformat()
    assert named(with_openai("6.100.0"), [BASE]).name in (before, datetime.now(UTC).date().isoformat())
    assert named(with_openai("6.37.0"), [BASE]).name == BASE.name
    assert named(with_openai("6.9.0"), [BASE], "2025-11-01").name == "2025-11-01"


@pytest.mark.parametrize(
    ("version", "name", "complaint"),
    [
        ("6.9.0", None, "openai is older than in the snapshot 2026-05-14"),
        ("7.0.0", "2026-05-14", "has other versions"),
        ("7.0.0", "../cases", "named by a date"),
        ("6.37.0", "2026-06-01", "already the snapshot 2026-05-14"),
    ],
)
def test_a_name_never_replaces_or_misorders_a_snapshot(version, name, complaint):
    with pytest.raises(SetupError, match=complaint):
        named(with_openai(version), [BASE], name)


def test_saving_twice_changes_no_file_and_the_manifest_is_written_last(tmp_path):
    written = save(BASE, tmp_path)
    assert (len(written), written[-1].name) == (len(BASE.files), "snapshot.json")
    assert save(BASE, tmp_path) == []
