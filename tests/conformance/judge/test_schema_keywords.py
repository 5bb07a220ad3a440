"""A gateway that strips any one keyword of JSON Schema, or a property of that name, is found out."""

import pytest
from jsonschema.validators import SPECIFICATIONS

from nyro_conformance.judge.verdict import judge
from nyro_conformance.pointers import nodes
from nyro_conformance.selftest.variants.editing import edited
from tests.conformance.judge.in_process import check_of, corpus, exchange_of

VOCABULARIES = ("applicator", "unevaluated", "validation", "meta-data", "format-annotation", "content")
KEYWORDS = sorted(
    keyword
    for vocabulary in VOCABULARIES
    for keyword in SPECIFICATIONS.contents(f"https://json-schema.org/draft/2020-12/meta/{vocabulary}")["properties"]
)


def stripping(keyword, root):
    def strip(message):
        holders = [node for at, node in nodes(message["body"]) if at.startswith(root) and type(node) is dict]
        for holder in holders:
            holder.pop(keyword, None)

    return edited(request=strip)


def is_caught(case_id, gateway, rule):
    check = check_of(case_id, "rc")
    return rule in {finding.rule for finding in judge(check, exchange_of(check, gateway)).findings}


@pytest.mark.parametrize("keyword", [*KEYWORDS, "$ref", "$defs"])
@pytest.mark.parametrize(
    ("area", "root", "rule"),
    [
        ("schemas", "/tools/0/function/parameters", "request.tool.schema-changed"),
        ("formats", "/response_format/json_schema/schema", "request.format.changed"),
    ],
)
def test_a_stripped_keyword_is_a_finding(keyword, area, root, rule):
    having = [
        case_id
        for case_id, golden in corpus().items()
        if case_id.startswith(area)
        and f'"{keyword}"'.encode() in golden.files.get("openai-responses.request.json", b"")
    ]
    gateway, as_property = stripping(keyword, root), f"{area}/keyword-properties"
    assert any(is_caught(case_id, gateway, rule) for case_id in having if case_id != as_property)
    if not keyword.startswith("$"):
        assert is_caught(as_property, gateway, rule)


def test_a_constant_may_be_respelt_within_any_keyword_that_holds_a_schema():
    def respell(message):
        for _, node in list(nodes(message["body"])):
            if type(node) is dict and "const" in node:
                node["enum"] = [node.pop("const")]

    check = check_of("schemas/applicators", "rc")
    verdict = judge(check, exchange_of(check, edited(request=respell)))
    assert not verdict.findings
    assert "schema-spelling" in verdict.tolerances
