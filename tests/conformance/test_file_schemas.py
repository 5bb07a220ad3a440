import json
import random
import subprocess
import sys
import tomllib
from pathlib import Path

import jsonschema
import pytest

from nyro_conformance.corpus.case import Case
from nyro_conformance.corpus.folders import load_corpus
from nyro_conformance.exceptions import SetupError
from nyro_conformance.file_schemas import validate
from nyro_conformance.harness.gateway.target import load_target
from nyro_conformance.location import GOLDEN, PRESETS
from nyro_conformance.pointers import nodes
from nyro_ir import DecodeError, protocol
from nyro_ir.jsonform import typed

TARGET = 'name = "g"\nurl = "http://127.0.0.1:${port}"\nstart = ["g"]\n'
TEXT = {"type": "text", "text": "Hello."}


def case_with(block):
    return {"why": "w", "request": {"messages": [{"role": "user", "content": [TEXT]}]}, "answer": {"content": [block]}}


def mistakes(path, text, load):
    path.write_text(text)
    with pytest.raises(SetupError) as raised:
        load()
    lines = str(raised.value).splitlines()
    assert all(line.startswith(f"{path}: ") for line in lines)
    return {line.removeprefix(f"{path}: ") for line in lines}


def test_each_mistake_of_a_case_has_its_place_and_what_was_expected(tmp_path):
    case = case_with({"type": "tool_use", "id": 7, "nmae": "f"}) | {"modes": ["sse"], "script": {"crowd": 99}}
    case["request"] |= {"system": [{"text": "Be brief."}, "Be kind."], "generation": {"max_tokens": "9"}}
    assert mistakes(tmp_path / "case.json", json.dumps(case), lambda: load_corpus(tmp_path)) == {
        "/answer/content/0 has an unknown field `nmae`; did you mean `name`?",
        "/answer/content/0 lacks the field `name`",
        "/answer/content/0/id must be a string, not a number",
        "/modes/0 must be one of json, stream, not 'sse'",
        "/request/generation/max_tokens must be a whole number, not a string",
        "/request/system/0 lacks the field `type`",
        "/request/system/1 must be an object, not a string",
        "/script/crowd must be at most 32",
    }


def test_each_mistake_of_a_target_file_is_named_and_no_value_is_printed(tmp_path):
    path = tmp_path / "t.toml"
    text = TARGET + 'timeout = 0\nenv = { KEY = 123456789 }\nfiles = "sk-secret"\n[upstreams.gemini]\n'
    assert mistakes(path, text, lambda: load_target(str(path))) == {
        "[upstreams.gemini] lacks the field `model`",
        "`env.KEY` must be a string, not a number",
        "`files` must be an object, not a string",
        "`timeout` must be more than 0",
    }


def test_a_long_list_of_mistakes_is_cut(tmp_path):
    case = case_with(TEXT) | {"tags": [0] * 50}
    assert "and 30 more" in mistakes(tmp_path / "case.json", json.dumps(case), lambda: load_corpus(tmp_path))


def test_a_protocol_from_outside_is_allowed(tmp_path, monkeypatch):
    monkeypatch.setattr(protocol, "_BY_NAME", dict(protocol._BY_NAME))
    (tmp_path / "t.toml").write_text(TARGET + '[upstreams.outside]\nmodel = "m"\n')
    with pytest.raises(SetupError, match="names no protocol"):
        load_target(str(tmp_path / "t.toml"))
    outside = protocol.declare_protocol("outside")
    assert list(load_target(str(tmp_path / "t.toml")).upstreams) == [outside]
    validate(Path("case.json"), case_with(TEXT) | {"clients": ["outside"]}, Case, str)


def refusal_by_schema(case):
    try:
        validate(Path("case.json"), case, Case, str)
    except SetupError as error:
        return str(error)
    return None


def test_a_tag_may_be_left_out_where_only_one_type_can_stand():
    case = case_with(TEXT | {"citations": [{"title": "A book"}]})
    assert refusal_by_schema(case) is None
    jsonschema.validate(case, json.loads((GOLDEN / "case.schema.json").read_bytes()))


def test_blocks_may_be_nested_as_deeply_as_json_may():
    block = TEXT
    for _ in range(120):
        block = {"type": "tool_result", "tool_use_id": "a", "content": [block]}
    assert refusal_by_schema(case_with(block)) is None


def test_the_schema_refuses_no_case_that_the_struct_reads():
    chance = random.Random(12)
    refused = 0
    for path in chance.sample(sorted(GOLDEN.glob("cases/**/case.json")), 200):
        case = json.loads(path.read_bytes())
        holder = chance.choice([node for _, node in nodes(case) if type(node) is dict and node])
        key = chance.choice(list(holder))
        holder[key] = chance.choice([None, 1, 1.5, True, "word", [], {}])
        if chance.random() < 0.3:
            del holder[key]
        if refusal_by_schema(case):
            refused += 1
            with pytest.raises(DecodeError):
                typed(case, Case)
    assert 50 < refused < 200


@pytest.mark.parametrize("preset", sorted(PRESETS.glob("*.toml")), ids=lambda path: path.stem)
def test_the_published_schema_takes_each_preset_and_refuses_another_protocol(preset):
    validator = jsonschema.Draft202012Validator(json.loads((GOLDEN / "target.schema.json").read_bytes()))
    table = tomllib.loads(preset.read_text())
    validator.validate(table)
    assert not validator.is_valid(table | {"upstreams": {"google": {"model": "m"}}})


def test_the_projects_own_files_are_read_without_jsonschema():
    program = """
import sys
from nyro_conformance.corpus.folders import load_corpus
from nyro_conformance.harness.gateway.target import load_target
load_corpus(), load_target("reference")
sys.exit("jsonschema" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
