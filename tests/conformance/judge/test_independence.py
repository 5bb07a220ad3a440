"""A bug in the logic of our encoders must fail the reference gateway, so the judge cannot be sharing that logic."""

import ast
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

import nyro_ir
from nyro_conformance import judge as judge_package
from nyro_conformance.judge.verdict import judge
from nyro_ir import bridges, schemas
from nyro_ir.codecs.anthropic.bridges import AnthropicBridges
from nyro_ir.codecs.gemini import settings as gemini_settings
from nyro_ir.codecs.gemini.bridges import GeminiBridges
from nyro_ir.jsonio import copy
from tests.conformance.judge.in_process import check_of, exchange_of


def plant(monkeypatch, sound, faulty):
    """Under every name that any module has for it, as an edit of the source would."""
    for module in [module for name, module in sys.modules.items() if name.startswith("nyro_")]:
        for name, value in list(vars(module).items()):
            if value is sound:
                monkeypatch.setattr(module, name, faulty)


def without_keywords(schema, is_dropped):
    schema = copy(schema)
    for node in list(schemas.subschemas(schema)):
        for key in list(filter(is_dropped, node)):
            del node[key]
    return schema


def lowering_drops_a_keyword_that_gemini_has(monkeypatch):
    write = gemini_settings._write_declaration

    def lower_and_write(tool, writer):
        lowered = without_keywords(tool.parameters, lambda key: key not in schemas.OPENAPI_KEYS)
        return write(writer.amend(tool, parameters=lowered), writer)

    plant(monkeypatch, schemas.OPENAPI_KEYS, schemas.OPENAPI_KEYS - {"minimum"})
    plant(monkeypatch, write, lower_and_write)


def the_walk_of_a_schema_stops_at_its_root(monkeypatch):
    plant(monkeypatch, schemas.subschemas, lambda schema: iter([schema] if type(schema) is dict else []))


def to_json_schema_drops(keyword):
    def bug(monkeypatch):
        sound = schemas.to_json_schema
        plant(monkeypatch, sound, lambda schema: sound(without_keywords(schema, lambda key: key == keyword)))

    bug.__name__ = f"to_json_schema_drops_{keyword}"
    return bug


def no_schema_meets_strict_mode(monkeypatch):
    plant(monkeypatch, schemas.meets_strict_mode, lambda schema: False)


def no_tool_is_strict_by_default(monkeypatch):
    plant(monkeypatch, bridges.effective_strict, lambda request, tool: bool(tool.strict))


def every_tool_is_strict(monkeypatch):
    plant(monkeypatch, bridges.effective_strict, lambda request, tool: True)


def a_high_effort_becomes_the_least_budget(monkeypatch):
    monkeypatch.setitem(bridges.EFFORT_BUDGETS, "high", 1024)


def every_budget_becomes_a_high_effort(monkeypatch):
    plant(monkeypatch, bridges.effort_for, lambda budget: "high")


def reasoning_in_an_ext_is_not_read(monkeypatch):
    monkeypatch.delattr(GeminiBridges, "reasoning")


def a_budget_is_read_as_half(monkeypatch):
    sound = GeminiBridges.reasoning

    def halved(self, ext, request):
        reasoning = sound(self, ext, request)
        return replace(reasoning, budget_tokens=reasoning.budget_tokens and reasoning.budget_tokens // 2)

    monkeypatch.setattr(GeminiBridges, "reasoning", halved)


def only_declared_tools_are_read(monkeypatch):
    plant(monkeypatch, bridges.effective_tools, lambda request: request.tools)


def a_choice_in_an_ext_is_not_read(monkeypatch):
    plant(monkeypatch, bridges.effective_tool_choice, lambda request: request.tool_config.choice)


def a_format_in_an_ext_is_not_read(monkeypatch):
    monkeypatch.delattr(AnthropicBridges, "response_format")


BUGS = [
    (lowering_drops_a_keyword_that_gemini_has, "schemas/bounds", "cg", "request.tool.schema-changed"),
    (the_walk_of_a_schema_stops_at_its_root, "schemas/gemini-schema-type", "gc", "api.chat.schema"),
    (to_json_schema_drops("nullable"), "schemas/gemini-schema-type", "gc", "request.tool.schema-changed"),
    (to_json_schema_drops("enum"), "schemas/gemini-schema-type", "ga", "request.tool.schema-changed"),
    (no_schema_meets_strict_mode, "tools/strict-on-and-off", "cr", "request.tool.strict-changed"),
    (no_tool_is_strict_by_default, "tools/strict-omitted-in-responses", "rc", "request.tool.strict-changed"),
    (every_tool_is_strict, "tools/strict-on-and-off", "cr", "request.tool.strict-changed"),
    (a_high_effort_becomes_the_least_budget, "reasoning/effort-high", "cg", "request.reasoning.changed"),
    (every_budget_becomes_a_high_effort, "reasoning/small-budget", "gc", "request.reasoning.changed"),
    (reasoning_in_an_ext_is_not_read, "reasoning/budget", "ga", "request.reasoning.lost"),
    (a_budget_is_read_as_half, "reasoning/budget", "ga", "request.reasoning.changed"),
    (only_declared_tools_are_read, "tools/namespace", "rc", "request.tool.lost"),
    (a_choice_in_an_ext_is_not_read, "choice/gemini-allowed-names", "gc", "request.tool-choice.changed"),
    (a_format_in_an_ext_is_not_read, "formats/anthropic-output-format", "ac", "request.format.lost"),
]


def must_rules(check):
    return {finding.rule for finding in judge(check, exchange_of(check)).findings if finding.level == "must"}


@pytest.mark.parametrize(("bug", "case", "route", "rule"), BUGS, ids=[row[0].__name__ for row in BUGS])
def test_a_bug_in_the_encoders_fails_the_reference_gateway(bug, case, route, rule, monkeypatch):
    check = check_of(case, route)
    assert must_rules(check) == set()
    bug(monkeypatch)
    assert rule in must_rules(check)


def test_the_judge_takes_no_encoder_from_the_top_of_nyro_ir():
    """import-linter sees only modules, and `nyro_ir` exports the encoders beside the decoders."""
    used = set()
    for path in Path(judge_package.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module == "nyro_ir":
                used |= {alias.name for alias in node.names}
            elif isinstance(node, ast.Import):
                assert "nyro_ir" not in [alias.name for alias in node.names], path
    words = ("encode", "convert", "effective", "unfold")
    encoders = {name for name in nyro_ir.__all__ if any(word in name.lower() for word in words)}
    assert {"encode_request", "StreamEncoder", "effective_tools"} <= encoders
    assert "decode_request" in used
    assert used.isdisjoint(encoders)
