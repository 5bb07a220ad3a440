"""What a gateway adds is a finding unless it is a default, or a translation of something that was sent."""

import json
from dataclasses import replace

import pytest

from nyro_conformance.judge.verdict import judge
from nyro_conformance.reference.translation import translate
from tests.conformance.judge.in_process import check_of, exchange_of

SEARCH = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}}


def rules_with_request(case_id, route, members=None, headers=None):
    async def gateway(call, send):
        def send_more(outgoing):
            body = json.dumps(json.loads(outgoing.body) | (members or {})).encode()
            return send(replace(outgoing, body=body, headers=outgoing.headers | (headers or {})))

        return await translate(call, send_more)

    check = check_of(case_id, route)
    return [finding.rule for finding in judge(check, exchange_of(check, gateway)).findings]


@pytest.mark.parametrize(
    ("route", "members", "rules"),
    [
        ("ac", {"store": False, "metadata": {}, "user": "", "prompt_cache_retention": "in_memory"}, []),
        ("rr", {"store": True, "include": ["reasoning.encrypted_content"]}, []),
        ("ar", {"store": False}, []),
        ("rr", {"store": False}, ["request.field.invented"]),
        ("gr", {"include": ["message.output_text.logprobs"]}, ["request.field.invented"]),
        ("ca", {"speed": "standard"}, []),
        ("ca", {"speed": "fast"}, ["request.setting.invented"]),
        ("cg", {"safetySettings": []}, []),
        ("gg", {"labels": {"team": "gateway"}}, ["request.field.invented"]),
    ],
)
def test_an_added_field_is_judged_by_its_value(route, members, rules):
    assert rules_with_request("text/hello", route, members, {"anthropic-beta": ""}) == rules


@pytest.mark.parametrize(
    ("case_id", "rules"), [("formats/schema", []), ("text/hello", ["request.flag.invented"])], ids=["needed", "idle"]
)
def test_a_beta_flag_may_be_added_only_for_what_it_unlocks(case_id, rules):
    assert rules_with_request(case_id, "ca", headers={"anthropic-beta": "structured-outputs-2025-11-13"}) == rules


def test_a_content_type_may_name_its_charset():
    assert rules_with_request("text/hello", "ac", headers={"content-type": "Application/JSON; charset=utf-8"}) == []


def rules_with_search_for_annotations(case_id):
    """The gateway takes the mere presence of `annotations` for a web search."""
    check = check_of(case_id, "ac")
    exchange = exchange_of(check)
    if "annotations" in json.loads(exchange.calls[0].reply.body)["choices"][0]["message"]:
        answer = json.loads(exchange.reply.body)
        answer["content"].insert(0, SEARCH)
        exchange.reply.body = json.dumps(answer).encode()
    return [(finding.rule, finding.level) for finding in judge(check, exchange).findings]


def test_a_search_that_is_made_of_no_annotations_is_found_on_a_plain_answer():
    assert rules_with_search_for_annotations("text/hello") == [("response.block.invented", "must")]


def test_a_search_may_be_made_of_real_annotations():
    assert rules_with_search_for_annotations("hosted/chat-annotations") == []


def test_reasoning_tokens_that_were_never_spent_are_found():
    check = check_of("text/hello", "ca")
    exchange = exchange_of(check)
    answer = json.loads(exchange.reply.body)
    answer["usage"]["completion_tokens_details"] = {"reasoning_tokens": 3}
    exchange.reply.body = json.dumps(answer).encode()
    assert [finding.rule for finding in judge(check, exchange).findings] == ["response.usage.changed"]


@pytest.mark.parametrize(
    ("case_id", "image_tokens", "rules"),
    [("text/hello", 0, []), ("text/hello", 7, ["response.usage.invented"]), ("newer-sdks/chat-answer-details", 23, [])],
)
def test_a_breakdown_of_tokens_needs_one_from_the_upstream(case_id, image_tokens, rules):
    check = check_of(case_id, "gc")
    exchange = exchange_of(check)
    answer = json.loads(exchange.reply.body)
    usage = answer["usageMetadata"]
    usage["promptTokensDetails"] = [
        {"modality": "TEXT", "tokenCount": usage["promptTokenCount"] - image_tokens},
        {"modality": "IMAGE", "tokenCount": image_tokens},
    ]
    exchange.reply.body = json.dumps(answer).encode()
    assert [finding.rule for finding in judge(check, exchange).findings] == rules
