"""Hosts: their table, their routes, the upstream that plays them, and the rules that they add."""

import base64
import json
from pathlib import Path

import pytest
from botocore.eventstream import EventStreamBuffer

from nyro_conformance.corpus.case import Check
from nyro_conformance.exceptions import SetupError
from nyro_conformance.exchange import Exchange, Request
from nyro_conformance.framing import SSE
from nyro_conformance.harness.client.requests import ask
from nyro_conformance.harness.gateway.target import load_target
from nyro_conformance.harness.plan import Plan
from nyro_conformance.harness.upstream.pending import Crowd, PendingCheck
from nyro_conformance.harness.upstream.server import play_pending
from nyro_conformance.hosts.table import hosts
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.catalogue import rules_by_id
from nyro_conformance.judge.evidence import Finding
from nyro_conformance.judge.request.leg import judge_request, may_decline
from nyro_conformance.judge.verdict import judge
from nyro_conformance.known import Known
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.results import Outcome, Result
from nyro_conformance.routes import Mode, Route
from nyro_conformance.traffic.entries import Found
from nyro_conformance.traffic.linting import lint
from nyro_conformance.traffic.recorders import from_record
from nyro_conformance.traffic.secrets import Secrets
from nyro_ir import Protocol
from tests.conftest import RECORDINGS, read_recordings
from tests.golden_corpus import golden_cases

TARGET = 'name = "g"\nurl = "http://127.0.0.1:${port}"\nstart = ["g"]\n'
USER = {"role": "user", "content": "Hi"}
CALL = {"id": "abcDEF123", "type": "function", "function": {"name": "f", "arguments": "{}"}}
ROUND = [
    USER,
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "abcDEF123", "content": "1"},
]
TOOLS = [{"type": "function", "function": {"name": "f", "parameters": {"type": "object", "properties": {}}}}]
INVOKE = {"anthropic_version": "bedrock-2023-05-31", "max_tokens": 9, "messages": [USER]}
RAW_PREDICT = INVOKE | {"anthropic_version": "vertex-2023-10-16"}


def chat(*messages, **members):
    return {"model": "m", "messages": list(messages or [USER]), **members}


def with_part(part):
    return [{"role": "user", "content": [part]}]


IMAGE = with_part({"type": "image_url", "image_url": {"url": "https://example.com/a.png"}})
AUDIO = with_part({"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}})
LINKED = with_part({"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}})
THOUGHT = [USER, {"role": "assistant", "content": "Yes", "reasoning_content": "Hm"}, USER]
DEVELOPER = [{"role": "developer", "content": "Be brief."}, USER]
MARKED = USER | {"cache_control": {"type": "ephemeral"}}
REFUSED = {
    "anthropic@bedrock.media-by-reference": INVOKE | {"messages": LINKED},
    "anthropic@vertex.media-by-reference": RAW_PREDICT | {"messages": LINKED},
    "anthropic@bedrock.server-tools": INVOKE | {"tools": [{"type": "web_search_20250305", "name": "web_search"}]},
    "anthropic@vertex.server-tools": RAW_PREDICT | {"tools": [{"type": "web_fetch_20250910", "name": "web_fetch"}]},
    "anthropic@bedrock.beta-flag": INVOKE | {"anthropic_beta": ["mcp-servers-2025-12-04"]},
    "anthropic@vertex.beta-flag": RAW_PREDICT | {"anthropic_beta": ["redact-thinking-2026-02-12"]},
    "gemini@vertex.file-without-type": {"contents": [{"parts": [{"file_data": {"file_uri": "gs://b/a"}}]}]},
    "gemini@vertex.turn-without-parts": {"contents": [{"role": "model", "parts": []}, {"parts": [{"text": "Hi"}]}]},
    "openai-chat@azure.many-tools": chat(
        tools=[{"type": "function", "function": {"name": f"f{n}"}} for n in range(129)]
    ),
    "openai-chat@deepseek.reasoning-not-returned": chat(*ROUND),
    "openai-chat@deepseek.developer-role": chat(*DEVELOPER),
    "openai-chat@deepseek.media": chat(*IMAGE),
    "openai-chat@deepseek.output-schema": chat(response_format={"type": "json_schema", "json_schema": {"name": "a"}}),
    "openai-chat@deepseek.forced-tool": chat(tools=TOOLS, tool_choice="required"),
    "openai-chat@deepseek.several-answers": chat(n=2),
    "openai-chat@google.signature-not-returned": chat(*ROUND, model="gemini-3-flash-preview"),
    "openai-chat@google.frequency-penalty": chat(frequency_penalty=0.5),
    "openai-chat@google.bookkeeping": chat(store=False),
    "openai-chat@groq.reasoning-content": chat(*THOUGHT),
    "openai-chat@groq.cache-control": chat(MARKED),
    "openai-chat@groq.several-answers": chat(n=2),
    "openai-chat@groq.files": chat(*AUDIO),
    "openai-chat@mistral.max-completion-tokens": chat(max_completion_tokens=9),
    "openai-chat@mistral.seed": chat(seed=0),
    "openai-chat@mistral.bookkeeping": chat(store=False),
    "openai-chat@mistral.steering": chat(verbosity="low"),
    "openai-chat@mistral.reasoning-content": chat(*THOUGHT),
    "openai-chat@mistral.cache-control": chat(MARKED),
    "openai-chat@mistral.developer-role": chat(*DEVELOPER),
    "openai-chat@mistral.call-id": json.loads(json.dumps(chat(*ROUND)).replace("abcDEF123", "call_1234")),
    "openai-chat@mistral.user-after-result": chat(*ROUND, USER),
    "openai-chat@mistral.prefill": chat(USER, {"role": "assistant", "content": "Well"}),
    "openai-chat@vllm-qwen.later-instruction": chat(USER, {"role": "system", "content": "Be brief."}),
}


def linted(body, *, url="", host="", protocol=None, response=None):
    record = {"request": {"url": url, "body": body}, "protocol": protocol, "response": response}
    return lint(Found("r", from_record(record)), Secrets(), host=host)


def musts(result):
    assert result.outcome != Outcome.ERROR, result.reason
    return [finding.cause for finding in result.findings if finding.level == "must"]


def target(tmp_path, tables):
    (tmp_path / "t.toml").write_text(TARGET + tables)
    return str(tmp_path / "t.toml")


def test_the_table_names_only_rules_and_features_that_exist():
    for host in hosts():
        rules = {rule for taken in host.takes for rule in taken.rules}
        rules |= {rule for difference in host.answers for rule in difference.breaks}
        assert rules <= rules_by_id().keys()
        assert {row for refusal in host.refuses for row in refusal.loses} <= spec_of(host.protocol).carry.keys()
    assert load_target("reference-hosts").upstreams.keys() == {host.end for host in hosts()}
    assert REFUSED.keys() == {f"{host.end}.{refusal.name}" for host in hosts() for refusal in host.refuses}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_holds_at_its_host_alone(name):
    protocol, _, fact = name.partition("@")
    host = fact.partition(".")[0]
    assert musts(linted(REFUSED[name], protocol=protocol, host=host)) == [f"api.host.refused:{fact}"]
    at_vendor = {key: value for key, value in REFUSED[name].items() if not key.startswith("anthropic_")}
    assert musts(linted(at_vendor | ({"model": "m"} if "messages" in at_vendor else {}), protocol=protocol)) == []


@pytest.mark.parametrize("body", [chat(*ROUND, model="gemini-2.5-pro"), chat(*ROUND, USER, model="gemini-3-pro")])
def test_google_needs_no_signature_for_an_older_model_or_an_earlier_turn(body):
    assert musts(linted(body, host="google", protocol="openai-chat")) == []


def test_deepseek_needs_no_reasoning_back_while_it_does_not_think():
    assert musts(linted(chat(*ROUND, thinking={"type": "disabled"}), host="deepseek", protocol="openai-chat")) == []


@pytest.mark.parametrize(
    ("url", "body", "host", "causes"),
    [
        ("https://bedrock-runtime.us-east-1.amazonaws.com/model/arn%3Aa%2Fb/invoke", INVOKE, "bedrock", []),
        ("/model/m/invoke", INVOKE | {"stream": False}, "bedrock", ["api.host.envelope:bedrock.stream"]),
        ("", INVOKE, "bedrock", []),
        ("/v1/messages", INVOKE | {"model": "m"}, None, ["api.host.envelope:vendor"]),
        ("/openai/deployments/d/chat/completions?api-version=1", {"messages": [USER]}, "azure", []),
        ("/openai/deployments/d/chat/completions", {"messages": [USER]}, "azure", ["api.host.path:azure.parameter"]),
        ("https://API.mistral.ai:443/v1/chat/completions", chat(seed=1), "mistral", ["api.host.refused:mistral.seed"]),
        ("https://openrouter.ai/api/v1/chat/completions", chat(reasoning={"effort": "low"}), "openrouter", []),
    ],
)
def test_lint_works_out_the_host(url, body, host, causes):
    result = linted(body, url=url)
    assert (result.host, musts(result)) == (host, causes)


def test_the_model_is_needed_where_no_path_names_it():
    assert musts(linted({"messages": [USER]}, url="/v1/chat/completions"))
    assert "api.anthropic.required-member" in " ".join(musts(linted(INVOKE, url="/v1/messages")))


def test_the_host_option_is_checked(nyro, tmp_path):
    (tmp_path / "r.json").write_text(json.dumps({"request": {"path": "/v1/chat/completions", "body": chat(n=2)}}))
    assert nyro("lint", tmp_path / "r.json").status == 0
    assert nyro("lint", tmp_path / "r.json", "--host", "Groq").status == 1
    assert "they are azure, bedrock, deepseek" in nyro("lint", tmp_path / "r.json", "--host", "grok").err
    of_another_protocol = nyro("lint", tmp_path / "r.json", "--host", "vertex")
    assert (of_another_protocol.status, "is no host of openai-chat" in of_another_protocol.out) == (2, True)


def test_the_table_agrees_with_what_the_hosts_accepted(recordings):
    records = [*recordings, *read_recordings(RECORDINGS.glob("cloud/invoke*.jsonl"))]
    words = ("azure", "bedrock-runtime", "deepseek", "groq", "mistral", "openrouter", "aiplatform", "v1beta/openai")
    seen = set()
    for record in records:
        address = record["host"] + ((record["request"] or {}).get("path") or "")
        if any(word in address for word in words) and (record["response"] or {}).get("status") == 200:
            result = lint(Found(record["id"], from_record(record)), Secrets())
            if result.host:
                seen.add(result.host)
                assert (musts(result), [note for note in result.notes if "hosts" in note]) == ([], []), record["id"]
    assert len(seen) > 1


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ('[upstreams.openai-chat]\nmodel = "m"\nhost = "grok"', "its hosts are azure, deepseek, google, groq, mistral"),
        ('[upstreams.gemini]\nmodel = "m"\nhost = "azure"', "That host serves openai-chat and openai-responses"),
        ('[upstreams."anthropic@"]\nmodel = "m"', "is no host of anthropic"),
        ('[upstreams."anthropic@vertex"]\nmodel = "m"\nhost = "bedrock"', "the table's name has another"),
        ('[upstreams]\n"gemini@vertex" = {model = "m"}\n"gemini@Vertex" = {model = "m"}', "the same name"),
    ],
)
def test_a_mistaken_host_is_named(tmp_path, tables, message):
    with pytest.raises(SetupError, match=message):
        load_target(target(tmp_path, tables))


def test_a_route_ends_in_the_name_of_its_table(tmp_path):
    tables = '[upstreams.openai-chat]\nmodel = "m"\nhost = "DeepSeek"\n[upstreams."openai-chat@Groq"]\nmodel = "m"\n'
    path = target(tmp_path, tables)
    assert {name: table.host for name, table in load_target(path).upstreams.items()} == {
        "openai-chat": "deepseek",
        "openai-chat@groq": "groq",
    }

    def routes(glob):
        return [str(route) for route in Plan(path, routes=[glob]).chosen_routes]

    assert routes("gemini:*") == ["gemini:openai-chat", "gemini:openai-chat@groq"]
    assert routes("gemini:openai-chat") == ["gemini:openai-chat"]
    with pytest.raises(SetupError, match="here those are: openai-chat@groq"):
        routes("*@mistral")


def test_a_known_failure_at_one_host_excuses_none_at_another():
    finding = Finding("request.text.lost", "must", "Lost.", cause="request.text.lost")
    clients = ("openai-chat", "openai-responses", "anthropic", "gemini")
    failing = [Result("a/b", f"{client}:openai-chat@groq", "json", Outcome.FAIL, [finding]) for client in clients]
    passing = [Result("a/b", f"{client}:openai-chat", "json", Outcome.PASS, []) for client in clients]
    known = Known().updated([*failing, *passing], [], strict=False)
    assert 'route = "*:openai-chat@groq"' in known.text
    assert known.mistakes(["a/b"]) == []
    assert known.excuse(failing[0], strict=False).outcome == Outcome.KNOWN
    elsewhere = Result("a/b", "gemini:openai-chat", "json", Outcome.FAIL, [finding])
    assert known.excuse(elsewhere, strict=False).outcome == Outcome.FAIL


def played(case, protocol, host, path, body):
    golden = next(golden for golden in golden_cases() if golden.id == case)
    pending = PendingCheck(golden, Crowd(1), timeout=0, verbatim=True, host=host)
    return play_pending(pending, Protocol(protocol), Request(path, {}, json.dumps(body).encode()))


def test_botocore_reads_bedrocks_frames():
    def frames(case):
        buffer = EventStreamBuffer()
        playback = played(case, "anthropic", "bedrock", "/model/m/invoke-with-response-stream", INVOKE)
        buffer.add_data(b"".join(playback.chunks))
        return list(buffer)

    whole = frames("text/hello")
    assert {frame.headers[":event-type"] for frame in whole} == {"chunk"}
    events = [json.loads(base64.b64decode(json.loads(frame.payload)["bytes"])) for frame in whole]
    assert (events[0]["type"], events[-1]["type"]) == ("message_start", "message_stop")
    assert "amazon-bedrock-invocationMetrics" in events[-1]
    assert frames("failures/error-after-text")[-1].headers[":message-type"] == "exception"
    throttled = played("errors/rate-limit", "anthropic", "bedrock", "/model/m/invoke", INVOKE)
    assert (throttled.status, list(throttled.payloads()[0])) == (429, ["message"])
    assert throttled.headers["x-amzn-errortype"].startswith("ThrottlingException")


def test_the_compatible_hosts_answer_in_their_dialects():
    def stream(host):
        playback = played("reasoning/thought-then-call", "openai-chat", host, "/chat/completions", chat(stream=True))
        return b"".join(playback.chunks)

    def chunks(host):
        return [event.payload for event in SSE.read(stream(host)) if event.payload]

    assert not any(chunk.get("usage") for chunk in chunks(""))
    assert (chunks("azure")[0]["object"], chunks("azure")[0]["choices"]) == ("", [])
    last = chunks("deepseek")[-1]
    assert (last["choices"][0]["finish_reason"], "prompt_cache_hit_tokens" in last["usage"]) == ("tool_calls", True)
    assert chunks("groq")[-1]["x_groq"]["usage"]["total_tokens"] == last["usage"]["total_tokens"]
    assert b"reasoning_content" not in stream("groq") + stream("mistral") + stream("openrouter")
    deltas = [chunk["choices"][0]["delta"] for chunk in chunks("mistral")]
    assert {part["type"] for delta in deltas for part in delta.get("content") or []} == {"thinking"}
    assert {len(call["id"]) for delta in deltas for call in delta.get("tool_calls", []) if "id" in call} == {9}
    assert stream("openrouter").startswith(b": OPENROUTER PROCESSING")
    assert [chunk["choices"][0]["finish_reason"] for chunk in chunks("openrouter")[-2:]] == ["tool_calls"] * 2


def test_the_reference_gateway_passes_at_every_host(run_plan):
    cases = [
        *("turns/one-call", "history/text-after-results", "reasoning/thought-then-text", "settings/all-controls"),
        *("media/image-url", "errors/rate-limit", "failures/error-after-text", "text/prefill"),
        *("system/late-instruction", "fields/anthropic-beta-beyond-clouds"),
    ]
    results = run_plan("reference-hosts", cases, ["openai-chat:*", "anthropic:*"], strict=True)
    assert {result.route.partition(":")[2] for result in results} == {host.end for host in hosts()}
    assert [result.key for result in results if result.outcome not in (Outcome.PASS, Outcome.DECLINED)] == []
    declined = {(result.case, result.host) for result in results if result.outcome == Outcome.DECLINED}
    assert declined == {("media/image-url", host) for host in ("bedrock", "vertex", "deepseek")}


def test_a_gateway_that_only_relays_fails_at_a_host(run_plan, relays):
    path, table = Path(relays.target(routes=["openai-chat:openai-chat"])), "[upstreams.openai-chat]\n"
    path.write_text(path.read_text().replace(table, f'{table}host = "deepseek"\n'))
    results = run_plan(
        str(path), ["text/hello", "history/one-result", "media/png"], ["openai-chat:openai-chat"], "json"
    )
    assert [(result.outcome, [finding.cause for finding in result.findings]) for result in results] == [
        ("fail", ["api.host.refused:deepseek.reasoning-not-returned"]),
        ("pass", ["api.host.unsupported:deepseek.media"]),
        ("pass", []),
    ]


@pytest.mark.parametrize(
    ("case", "host", "old", "new"),
    [
        ("reasoning/effort-low", "deepseek", "reasoning_effort", {"thinking": {"type": "enabled"}}),
        ("reasoning/off", "deepseek", "reasoning_effort", {"thinking": {"type": "disabled"}}),
        ("reasoning/effort-low", "openrouter", "reasoning_effort", {"reasoning": {"effort": "low"}}),
    ],
)
def test_a_hosts_own_way_to_ask_counts_only_at_that_host(case, host, old, new):
    golden = next(golden for golden in golden_cases() if golden.id == case)
    check = Check(golden, Route(Protocol.OPENAI_CHAT, Protocol.OPENAI_CHAT), Mode.JSON)
    sent, _ = ask(check, "m", "", "")
    body = {key: value for key, value in json.loads(sent.body).items() if key != old} | new

    def rules(host):
        pending = PendingCheck(golden, Crowd(1), timeout=0, verbatim=True, host=host)
        play_pending(pending, check.route.upstream, Request(sent.path, sent.headers, json.dumps(body).encode()))
        exchange = Exchange(sent, pending.calls[0].reply, pending.calls, host=host)
        return [finding.rule for finding in judge(check, exchange).findings]

    assert rules(host) == []
    assert "request.reasoning.lost" in rules("")


@pytest.mark.parametrize(("model", "is_leak"), [("us.anthropic.claude-sonnet-4-5", False), ("deepseek.r1-v1", True)])
def test_claudes_signature_holds_for_claude_on_bedrock(model, is_leak):
    golden = next(golden for golden in golden_cases() if golden.id == "reasoning/anthropic-history")
    check = Check(golden, Route(Protocol.ANTHROPIC, Protocol.BEDROCK), Mode.JSON)
    sent, _ = ask(check, "m", "", "")
    turns = json.loads(sent.body)["messages"]
    blocks = [block for turn in turns if type(turn["content"]) is list for block in turn["content"]]
    thought = next(block for block in blocks if block["type"] == "thinking")
    signed = {"reasoningContent": {"reasoningText": {"text": thought["thinking"], "signature": thought["signature"]}}}
    body = {"messages": [{"role": "user", "content": [{"text": "Hi"}]}, {"role": "assistant", "content": [signed]}]}
    received = Request(f"/model/{model}/converse", {}, json.dumps(body).encode())
    rules = [found.rule.id for found in judge_request(golden.case.request, sent, received, Leg(*check.route))]
    assert ("request.signature.leaked" in rules) == is_leak


def test_a_choice_of_no_tool_may_be_declined_where_the_upstream_has_none():
    request = next(golden for golden in golden_cases() if golden.id == "choice/none").case.request
    assert may_decline(request, Leg(Protocol.OPENAI_CHAT, Protocol.BEDROCK))
    assert not may_decline(request, Leg(Protocol.OPENAI_CHAT, Protocol.ANTHROPIC))


def test_more_tools_than_the_vendor_takes_may_be_declined():
    request = next(golden for golden in golden_cases() if golden.id == "tools/more-than-openai-takes").case.request
    assert may_decline(request, Leg(Protocol.ANTHROPIC, Protocol.OPENAI_CHAT))
    assert not may_decline(request, Leg(Protocol.ANTHROPIC, Protocol.GEMINI))
