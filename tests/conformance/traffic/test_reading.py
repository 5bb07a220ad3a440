import base64
import gzip
import json
import tracemalloc
import zlib

import pytest
import yaml

from nyro_conformance.routes import FORMAT_1_PROTOCOLS
from nyro_conformance.traffic import reading
from nyro_conformance.traffic.entries import Entry
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI
from tests.conformance.judge.valid_wire import ANSWERS, ERRORS, GONE, REQUESTS, STREAMS, WITH_SSE, as_sse, changed
from tests.conformance.traffic.recorded import HAR, cassette, interaction, lines, outcomes, record

STREAM = record(stream=True)["response"]["body"].encode()
PLAIN = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi."}]}


@pytest.mark.parametrize("protocol", WITH_SSE)
@pytest.mark.parametrize(
    "write",
    [lambda p: json.dumps(REQUESTS[p]), lambda p: json.dumps(ANSWERS[p], indent=2), lambda p: as_sse(STREAMS[p])],
)
def test_a_lone_message_shows_its_protocol(lint, protocol, write):
    assert lint(write(protocol)).results == [{"id": "traffic", "outcome": "pass", "findings": [], "protocol": protocol}]


@pytest.mark.parametrize("protocol", [CHAT, ANTHROPIC, GEMINI])
def test_a_lone_error_shows_its_protocol(lint, protocol):
    assert [(each["protocol"], each["outcome"]) for each in lint(json.dumps(ERRORS[protocol])).results] == [
        (protocol, "pass")
    ]


def test_a_json_array_is_a_gemini_stream(lint):
    assert lint(json.dumps(STREAMS[GEMINI], indent=1)).status == 0
    assert lint(json.dumps(STREAMS[GEMINI][:1])).status == 1


def test_a_body_that_fits_two_protocols_asks_for_the_option(lint):
    ran = lint(json.dumps(PLAIN))
    assert ran.status == 2
    assert "openai-chat or anthropic: say which with --protocol" in ran.text
    assert lint(json.dumps(PLAIN), "--protocol", "Anthropic").results[0]["protocol"] == ANTHROPIC


def test_a_path_outranks_the_option(lint):
    assert lint(lines(record(GEMINI)), "--protocol", "anthropic").results[0]["protocol"] == GEMINI


def test_a_har_file_of_chromium_gives_its_calls_and_skips_the_page(lint):
    ran = lint(HAR.read_bytes())
    assert [(each["id"], each["protocol"]) for each in ran.results] == [
        (f"traffic#{n}", p) for n, p in enumerate(FORMAT_1_PROTOCOLS, 1)
    ]
    assert ran.status == 0
    assert "1 other request skipped" in ran.text


def test_a_har_body_may_be_base64_or_left_out(lint):
    har = json.loads(HAR.read_bytes())
    encoded = {"encoding": "base64", "text": base64.b64encode(STREAM).decode()}
    ran = lint(
        json.dumps(
            changed(
                har,
                ("/log/entries/1/response/content", encoded),
                ("/log/entries/2/response/content/text", GONE),
                ("/log/entries/3/response/status", 0),
            )
        )
    )
    assert [each.get("notes") for each in ran.results] == [
        None,
        ["the response's body was not recorded"],
        ["no response was recorded"],
        None,
    ]
    assert ran.status == 0


@pytest.mark.parametrize(
    ("path", "request_body", "answer", "checked"),
    [
        ("/v1/messages/count_tokens", {"model": "m", "messages": PLAIN["messages"]}, {"input_tokens": 9}, 1),
        ("/shop/count-tokens", {"user": "Ada"}, {"left": 3}, 0),
        ("/v1/embeddings", {"model": "m", "input": "Hi."}, {"object": "list", "data": []}, 0),
        ("/inbox/messages", {"to": "Ada"}, {"ok": True}, 0),
        ("/v1/threads/t1/messages", {"role": "user", "content": "Hi."}, {"object": "thread.message"}, 0),
        ("/v1/publishers/anthropic/models/claude:rawPredict", PLAIN, ANSWERS[ANTHROPIC], 1),
    ],
)
def test_a_log_of_all_traffic_is_checked_only_where_a_model_is_called(lint, path, request_body, answer, checked):
    other = record(
        CHAT, ("/request/path", path), ("/request/body", request_body), ("/response/body", json.dumps(answer))
    )
    ran = lint(cassette(interaction(other)))
    assert (outcomes(ran), ran.status) == (["pass"] * checked, 0 if checked else 2)


@pytest.mark.parametrize(
    ("body", "encoding"),
    [
        (gzip.compress(STREAM), "gzip"),
        (gzip.compress(STREAM[:50]) + gzip.compress(STREAM[50:]), "gzip"),
        (zlib.compress(STREAM), "deflate"),
        (STREAM, "br"),
        (STREAM.decode(), "gzip"),
    ],
    ids=["gzip", "two members", "deflate", "decoded bytes", "decoded text"],
)
def test_a_cassette_may_hold_a_body_compressed_or_decoded(lint, body, encoding):
    assert outcomes(lint(cassette(interaction(record(stream=True), body, content_encoding=encoding)))) == ["pass"]


def test_the_cassettes_of_other_recorders_are_read(lint):
    usual, answer = interaction(record()), record()["response"]["body"]
    parsed = changed(usual, ("/response/body", GONE), ("/response/parsed_body", ANSWERS[CHAT]))
    httpx = changed(usual, ("/response", {"status_code": 200, "content": answer}))
    go = changed(usual, ("/response", {"code": 200, "body": answer}))
    ruby = changed(usual, ("/response/body", {"base64_string": base64.encodebytes(answer.encode()).decode()}))
    for text in (
        cassette(parsed, httpx, go),
        json.dumps({"interactions": [usual]}),
        yaml.safe_dump({"http_interactions": [ruby]}),
    ):
        assert {(each["outcome"], "notes" in each) for each in lint(text).results} == {("pass", False)}


def test_a_cassette_may_repeat_itself_by_alias_and_its_tags_build_nothing(lint, tmp_path):
    once = interaction(record())
    text = cassette(once, once) + "note: !!python/object/apply:os.mkdir [made]\n"
    assert "*id001" in text
    assert outcomes(lint(text)) == ["pass", "pass"]
    assert not (tmp_path / "made").exists()


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (BOMB + "interactions: *a40\n", "aliases would expand past the limit"),
        ("interactions: &a [*a]\n", "names itself"),
        ("interactions: " + "[" * 300 + "]" * 300, "limit of 256"),
        ("[" * 100_000, "limit of 256"),
        ("interactions:\n- a: 'b\n", "not valid YAML in line"),
        ('{"model": "m",', "not valid JSON"),
        (" \n", "the file is empty"),
        ("Dear diary", "not a JSON body, an SSE transcript"),
        (json.dumps(PLAIN).encode("utf-16"), "not UTF-8"),
        ('{"colour": "red"}', "--protocol"),
        (json.dumps(STREAMS[ANTHROPIC][0]), "one event of a stream"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(lint, content, cause):
    ran = lint(content)
    assert (ran.status, outcomes(ran)) == (2, ["error"])
    assert cause in ran.text


def test_a_damaged_interaction_is_named_and_the_rest_are_checked(lint):
    bodies = gzip.compress(bytes(65 << 20), 1), gzip.compress(STREAM)[:12] + b"\xff" * 40, b"\x0b\x02\x80"
    damaged = [interaction(record(), body, content_encoding="br") for body in bodies]
    ran = lint(cassette(*damaged, {"request": 7}, interaction(record())))
    assert outcomes(ran) == ["error"] * 4 + ["pass"]
    for number, cause in enumerate(("limit of 64 MiB", "is damaged", "compressed with 'br'", "no request")):
        assert cause in next(line for line in ran.text.splitlines() if f"traffic#{number}:" in line)


@pytest.mark.parametrize(
    "damaged", ['{"id": "cut", "requ', "junk", "7", '{"id": 1, "request": null}', '{"request": []}']
)
@pytest.mark.parametrize("position", range(3))
def test_a_damaged_line_is_named_and_the_rest_are_checked(lint, damaged, position):
    records = [record(), record()]
    ran = lint(lines(*records[:position], damaged, *records[position:]))
    assert outcomes(ran) == ["error" if n == position else "pass" for n in range(3)]
    assert f"traffic:{position + 1}" in ran.text
    assert ran.status == 2


def test_a_line_past_the_limit_costs_only_itself(lint, monkeypatch):
    for module in ("nyro_conformance.traffic.reading", "nyro_ir.jsonio"):
        monkeypatch.setattr(f"{module}.MAX_BYTES", 2000)
    long = record(CHAT, ("/note", "x" * 9000))
    assert outcomes(lint(lines(record(), long, record(), record(), record(), long, record()))) == [
        *("pass", "error", "pass", "pass", "pass", "error", "pass")
    ]
    assert outcomes(lint(lines(long, record()))) == ["error", "pass"]


def test_json_lines_are_read_one_at_a_time(tmp_path):
    path = tmp_path / "large.jsonl"
    path.write_text(lines(record(CHAT, ("/note", "x" * 50_000))) * 200)
    tracemalloc.start()
    count = sum(isinstance(found.entry, Entry) for found in reading.read_traffic(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 200
    assert peak < path.stat().st_size / 5
