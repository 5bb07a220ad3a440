"""`lint` and `import` on calls that ask for no answer."""

import json

import pytest

from tests.conformance.traffic.recorded import lines, outcomes

TURNS = [{"role": "user", "content": "Hello"}]
CONTENTS = [{"role": "user", "parts": [{"text": "Hello"}]}]
CONVERSE = {"messages": [{"role": "user", "content": [{"text": "Hello"}]}]}


def exchange(path, body, answer, **members):
    response = {"status": 200, "body": json.dumps(answer)}
    return {"request": {"path": path, "body": body}, "response": response, **members}


COUNTS = [
    exchange("/v1/messages/count_tokens?beta=true", {"model": "m", "messages": TURNS}, {"input_tokens": 8}),
    exchange("/v1/responses/input_tokens", {"model": "m", "input": TURNS}, {"input_tokens": 8}),
    exchange("/v1beta/models/m:countTokens", {"contents": CONTENTS}, {"totalTokens": 8}, protocol="gemini"),
    exchange("/model/m/count-tokens", {"input": {"converse": CONVERSE}}, {"inputTokens": 8}),
]
OTHERS = [
    {"request": {"path": "/v1/responses", "headers": {"Upgrade": "websocket"}}, "response": {"status": 426}},
    exchange("/v1/models", None, {"data": [], "has_more": False}, protocol="anthropic"),
    exchange("/v1beta/cachedContents", {"model": "models/m", "contents": CONTENTS}, {"name": "cachedContents/c"}),
    exchange("", {"model": "m", "messages": TURNS}, {"input_tokens": 8}, protocol="anthropic"),
]


def test_counts_are_checked_as_counts_and_other_side_calls_are_skipped(lint):
    ran = lint(lines(*COUNTS, *OTHERS), "--strict")
    assert (ran.status, outcomes(ran)) == (0, ["pass"] * len(COUNTS))
    assert "4 other requests skipped" in ran.text


@pytest.mark.parametrize(
    ("wrong", "rule", "pointer"),
    [
        (
            exchange(
                "/v1/messages/count_tokens", {"model": "m", "messages": TURNS, "stream": True}, {"input_tokens": 8}
            ),
            "endpoint.count.request-invalid",
            "/stream",
        ),
        (
            exchange("/v1beta/models/m:countTokens", {"contents": CONTENTS}, {"input_tokens": 8}),
            "endpoint.count.unreadable",
            "/totalTokens",
        ),
        (
            exchange(
                "/v1beta/models/m:countTokens",
                {"generateContentRequest": {"model": "models/m", "contents": []}},
                {"totalTokens": 8},
            ),
            "api.gemini.empty",
            "/generateContentRequest/contents",
        ),
    ],
)
def test_a_fault_in_a_count_is_found(lint, wrong, rule, pointer):
    (result,) = lint(lines(wrong)).results
    assert [(finding["rule"], finding["received_at"]) for finding in result["findings"]] == [(rule, pointer)]


def test_no_case_is_made_of_a_side_call(command, tmp_path):
    (tmp_path / "log.jsonl").write_text(lines(*COUNTS, *OTHERS))
    ran = command("import", "log.jsonl", "--to", "cases")
    assert (ran.status, (tmp_path / "cases").exists()) == (2, False)
    assert "no call of a model" in ran.text
