import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from nyro_conformance.cli import app
from nyro_conformance.exceptions import SetupError
from nyro_conformance.schemas.store import snapshots
from nyro_conformance.sdk.drift import drift
from nyro_conformance.sdk.presentation import as_markdown, as_text
from nyro_conformance.sdk.snapshot import committed
from tests.golden_corpus import golden_cases

FIRST, SECOND = snapshots()[:2]


@pytest.fixture(scope="module")
def goldens():
    """Not all of them, or every new case would change the pinned report."""
    return [one for one in golden_cases() if one.id.startswith("newer-sdks/") or one.id == "settings/temperature-zero"]


@pytest.fixture(scope="module")
def first_bump(goldens):
    return drift(committed(FIRST), committed(SECOND), goldens)


def with_members(schema_name, owner, **members):
    """The drift to a later SDK that has some more members."""
    old = committed()
    schema = json.loads(old.files[f"{schema_name}.json"])
    schema["$defs"][owner]["properties"] |= members
    return drift(old, replace(old, name=None, files={**old.files, f"{schema_name}.json": json.dumps(schema)}), [])


def test_the_report_of_the_latest_bump_is_pinned(goldens, snapshot):
    assert as_text(drift(*map(committed, snapshots()[-2:]), goldens)) == snapshot


@pytest.mark.parametrize(
    ("protocol", "place", "what", "sizes"),
    [
        ("openai-chat", "request", "field", (35, 37)),
        ("openai-responses", "request", "field", (28, 35)),
        ("openai-responses", "request.input", "type", (26, 39)),
        ("openai-responses", "event", "type", (53, 59)),
        ("anthropic", "request.messages.role", "value", (2, 3)),
        ("anthropic", "request.tools", "type", (18, 24)),
        ("anthropic", "response.stop_reason", "value", (6, 8)),
        ("gemini", "request.contents.parts", "field", (14, 20)),
        ("gemini", "response.candidates.finishReason", "value", (17, 24)),
    ],
)
def test_the_first_bump_has_the_counts_that_the_sdks_declare(protocol, place, what, sizes, first_bump):
    found = [
        c for c in first_bump.changes if (c.protocol, c.places[0], c.what, c.beta) == (protocol, place, what, False)
    ]
    assert {change.sizes for change in found} == {sizes}
    assert len(found) >= sizes[1] - sizes[0]


def test_a_removed_field_names_its_home_and_the_cases_that_use_it(first_bump):
    removed = {
        c.name: c for c in first_bump.changes if c.protocol == "anthropic" and c.action == "removed" and not c.beta
    }
    assert removed.keys() == {"temperature", "top_p", "top_k"}
    temperature = removed["temperature"]
    assert (temperature.home, temperature.cases) == ("generation.temperature", ["settings/temperature-zero"])


@pytest.mark.parametrize(
    ("owner", "name", "marks", "rule"),
    [
        ("Usage", "video_tokens", {}, "R1"),
        ("MessageCreateParamsBase", "seed", {}, "R2 core: openai-chat has it, as generation.seed"),
        ("MessageCreateParamsBase", "previous_turn", {}, "R3"),
        ("MessageCreateParamsBase", "colour", {}, "R4"),
        ("Message", "sdk_timing", {}, "R5"),
        ("MessageCreateParamsBase", "seed", {"deprecated": True}, "R6"),
    ],
)
def test_a_new_field_has_no_home_and_a_suggested_one(owner, name, marks, rule):
    report = with_members("anthropic", owner, **{name: {"type": "integer", **marks}})
    [change] = report.changes
    assert (change.name, change.is_undecided) == (name, True)
    assert change.suggestion.startswith(rule)
    assert f"NO HOME; suggested {rule}" in as_text(report)
    assert "Without a home: 1." in as_markdown(report)


@pytest.mark.parametrize(
    ("owner", "home"), [("OutputConfig", "ext.output_config"), ("ToolBash20250124", "ext.server_tools")]
)
def test_a_field_within_what_is_kept_as_written_needs_no_decision(owner, home):
    [change] = with_members("anthropic", owner, colour={"type": "string"}).changes
    assert (change.home, change.inherited) == (home, True)


def test_a_name_from_an_sdk_stays_text():
    report = with_members("gemini", "Candidate", **{"`|<b>\x1b[2J\n#": {}})
    assert "\x1b" not in as_text(report)
    assert "| added `` `\\|<b>\\x1b[2J\\n# `` | **none** |" in as_markdown(report)


def test_the_command_exits_1_on_drift_and_saves_both_reports(tmp_path):
    saved = ["--json", str(tmp_path / "r.json"), "--markdown", str(tmp_path / "r.md")]
    result = CliRunner().invoke(app, ["drift", "--from", FIRST, "--to", SECOND, *saved])
    assert result.exit_code == 1
    report = json.loads((tmp_path / "r.json").read_bytes())
    assert (report["format"], report["from"]["sdks"]["openai"], report["to"]["snapshot"]) == (1, "6.37.0", SECOND)
    assert "| `request: 35 → 37 fields` | added `moderation`," in (tmp_path / "r.md").read_text(encoding="utf-8")


def test_the_command_exits_0_without_drift():
    result = CliRunner().invoke(app, ["drift", "--to", snapshots()[-1]])
    assert (result.exit_code, result.output.splitlines()[-1][:9]) == (0, "No drift:")


@pytest.mark.parametrize("arguments", [[], ["--sdk", "openai@latest", "--to", FIRST], ["--to", "1999-01-01"]])
def test_the_command_needs_one_thing_to_compare_with(arguments):
    assert isinstance(CliRunner().invoke(app, ["drift", *arguments]).exception, SetupError)


def test_snapshots_may_be_compared_either_way_though_one_lacks_an_sdk(nyro):
    done = nyro("drift", "--from", "2026-12-26", "--to", "2026-05-14")
    assert (done.status, "is in only one of the two, and was not compared" in done.out) == (1, True)
