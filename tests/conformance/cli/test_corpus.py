"""`cases`, `rules`, `export`, `init`, `convert`, and a user's own cases."""

import base64
import json
import shutil

import jsonschema
import pytest

from nyro_conformance.harness.gateway.target import load_target
from nyro_conformance.location import GOLDEN
from nyro_conformance.pages.regeneration import outdated

ONE_CALL = GOLDEN / "cases/tools/one-call"


def test_every_generated_file_is_up_to_date():
    assert list(outdated()) == []


def test_an_edited_and_a_stale_wire_file_are_both_found(tmp_path):
    case = shutil.copytree(
        ONE_CALL, tmp_path / "golden/cases/tools/one-call", ignore=shutil.ignore_patterns("bedrock.*")
    )
    (case / "wire/gemini.request.json").write_text("{}")
    (case / "wire/old.json").write_text("{}")
    found = {path.name: content is None for path, content in outdated(tmp_path / "golden").items() if path.exists()}
    assert found == {"gemini.request.json": False, "old.json": True}


def test_an_export_is_plain_data_that_its_manifest_and_schema_describe(nyro, tmp_path):
    assert nyro("export", tmp_path).status == 0
    manifest = json.loads((tmp_path / "manifest.json").read_bytes())
    validator = jsonschema.Draft202012Validator(json.loads((tmp_path / manifest["case_schema"]).read_bytes()))
    assert len(manifest["cases"]) >= 300
    for case in manifest["cases"]:
        validator.validate(json.loads((tmp_path / case["folder"] / "case.json").read_bytes()))
        assert all((tmp_path / case["folder"] / name).is_file() for name in case["files"])
    assert all((tmp_path / folder).is_dir() for folder in manifest["snapshots"])
    assert nyro("export", tmp_path).status == 2
    assert (tmp_path / "README.md").is_file()
    chunks = [
        base64.b64decode(one)
        for one in json.loads(next(tmp_path.glob("cases/framing/crlf/wire/anthropic.chunks.json")).read_bytes())
    ]
    assert all(chunk.endswith(b"\r\n\r\n") for chunk in chunks)
    second = tmp_path / "cases/turns/anthropic-thinking-then-call/wire/anthropic.second-request.json"
    *_, answered, results = json.loads(second.read_bytes())["messages"]
    assert (answered["content"][0]["type"], results["content"][0]["type"]) == ("thinking", "tool_result")


def test_cases_are_filtered_by_glob_tag_and_route(nyro):
    done = nyro("cases", "turns/*", "--tag", "previous-*", "--route", "*:gemini", "--json")
    assert [case["id"] for case in json.loads(done.out)] == [
        "turns/previous-response",
        "turns/previous-response-with-result",
    ]


def test_rules_are_listed_with_the_carry_table(nyro):
    listed = nyro("rules").out
    assert all(word in listed for word in ("request.tool-result.lost", "as:hoisted", "normalisations"))
    assert [rule["level"] for rule in json.loads(nyro("rules", "gateway.buffered", "--json").out)] == ["should"]


def test_init_writes_a_file_that_loads_and_overwrites_nothing(nyro, tmp_path):
    assert nyro("init", tmp_path / "t.toml").status == 0
    assert len(load_target(str(tmp_path / "t.toml")).upstreams) == 4
    (tmp_path / "t.toml").write_text("mine")
    assert (nyro("init", tmp_path / "t.toml").status, (tmp_path / "t.toml").read_text()) == (2, "mine")


def test_a_users_case_runs_from_its_case_file_alone(nyro, tmp_path):
    (tmp_path / "mine/first").mkdir(parents=True)
    text = (ONE_CALL / "case.json").read_text()
    (tmp_path / "mine/first/case.json").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    done = nyro("run", "--corpus", tmp_path, "--case", "mine/*", "--route", "gemini:anthropic")
    assert (done.status, done.out.splitlines()[-1]) == (0, "reference: 2 checks: 2 pass")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"role": "user"', '"role": 7', "/request/messages/0/role"),
        ('"why"', '"wyh"', "wyh"),
        ('"why"', '"format": 2, "why"', "format 1"),
        ('"why"', '"sequel": {"text": "And?"}, "why"', "one result for each call"),
        ('"why":', '"why"', "JSON"),
    ],
)
def test_a_malformed_case_is_refused_with_its_file_and_pointer(nyro, tmp_path, old, new, cause):
    (tmp_path / "case.json").write_text((ONE_CALL / "case.json").read_text().replace(old, new, 1))
    done = nyro("cases", "--corpus", tmp_path)
    assert (done.status, str(tmp_path / "case.json") in done.err, cause in done.err) == (2, True, True)


@pytest.mark.parametrize("name", ["request.json", "response.json", "response.sse"])
def test_convert_knows_what_a_file_holds(nyro, name):
    done = nyro("convert", "--from", "gemini", "--to", "anthropic", ONE_CALL / f"wire/gemini.{name}")
    assert done.status == 0
    assert ('"input_schema"' if name == "request.json" else '"tool_use"') in done.out


def test_convert_names_a_file_of_another_protocol(nyro):
    done = nyro("convert", "--from", "anthropic", "--to", "gemini", ONE_CALL / "wire/gemini.request.json")
    assert (done.status, "not a message of anthropic" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("openai-chat.response.sse", "it is a stream of openai-chat, not of gemini"),
        ("bedrock.response.eventstream", "it is a stream of bedrock, not of gemini"),
        ("gemini.request.json", "it is no stream"),
    ],
)
def test_convert_refuses_what_is_no_stream_of_the_protocol(nyro, name, said):
    done = nyro("convert", "--from", "gemini", "--to", "anthropic", "--kind", "stream", ONE_CALL / "wire" / name)
    assert (done.status, done.out, said in done.err) == (2, "", True)
