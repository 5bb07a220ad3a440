"""The edges of Claude Code's published requirements. The self-test has a fault for each rule."""

import json

import pytest

from nyro_conformance.judge.verdict import judge
from tests.conformance.judge.in_process import check_of, exchange_of, relay

PING = b'event: ping\ndata: {"type":"ping"}\n\n'


def rules(check, exchange):
    return [finding.rule for finding in judge(check, exchange).findings]


@pytest.mark.parametrize("name", ["later-release", "headers", "plan-limit", "capability-refused", "long-pause"])
def test_a_plain_relay_meets_the_requirements(name):
    check = check_of(f"agents/claude-code-{name}", "aa", "stream")
    assert rules(check, exchange_of(check, relay)) == []


@pytest.mark.parametrize(
    ("reshape", "rule"),
    [
        (lambda texts: "\n".join(texts), "request.attribution.moved"),
        (lambda texts: [{"type": "text", "text": "\n".join(texts)}], "request.attribution.merged"),
    ],
)
def test_only_a_joined_block_is_discarded_with_its_attribution(reshape, rule):
    check = check_of("agents/claude-code-later-release", "aa", "stream")
    exchange = exchange_of(check, relay)
    request = exchange.calls[0].request
    body = json.loads(request.body)
    request.body = json.dumps(body | {"system": reshape([block["text"] for block in body["system"]])}).encode()
    assert rules(check, exchange) == [rule]


@pytest.mark.parametrize(
    ("case", "filler", "found"),
    [
        ("agents/claude-code-long-pause", b"", ["stream.ping.lost"]),
        ("agents/claude-code-long-pause", b": alive\n\n", []),
        ("text/hello", b"", []),
    ],
)
def test_only_a_pause_needs_pings_and_comments_fill_it_too(case, filler, found):
    check = check_of(case, "aa", "stream")
    exchange = exchange_of(check, relay)
    assert PING in exchange.reply.body
    exchange.reply.body = exchange.reply.body.replace(PING, filler)
    assert rules(check, exchange) == found


@pytest.mark.parametrize(("route", "is_found"), [("ac", True), ("cc", False)])
def test_only_a_client_with_such_a_guide_is_owed_whole_seconds(route, is_found):
    check = check_of("errors/rate-limit", route)
    exchange = exchange_of(check)
    exchange.reply.headers["retry-after"] += ".0"
    assert ("error.retry-after.not-seconds" in rules(check, exchange)) == is_found
