"""No secret reaches a case, a report or the terminal. All the secrets here are made up."""

import base64
import json

import pytest

from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES
from tests.conformance.judge.valid_wire import ANSWERS, ERRORS, STREAMS, as_sse, changed, chunk
from tests.conformance.traffic.recorded import cassette, interaction, lines, record

SECRET = "Zq7wombat41x"
"""It has no form by which it could be known."""
KEY_LINE = "Zq7wombat41x" + "MIIE+/9a" * 6
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{KEY_LINE}\n{KEY_LINE[:20]}==\n-----END RSA PRIVATE KEY-----"
ARGUMENTS = "/request/body/messages/1/tool_calls/0/function/arguments"
RESULT = "/request/body/messages/2/content"
PROMPT = "/request/body/messages/0/content"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def streamed(*events, protocol=CHAT):
    return record(protocol, ("/response/body", as_sse(events)), stream=True)


def pieces(text):
    return [text[start : start + 5] for start in range(0, len(text), 5)]


def call_in_pieces(arguments):
    start = {"index": 0, "id": "c9", "type": "function", "function": {"name": "weather", "arguments": ""}}
    rest = [{"index": 0, "function": {"arguments": piece}} for piece in pieces(arguments)]
    return [chunk(role="assistant"), *(chunk(tool_calls=[call]) for call in (start, *rest))]


@pytest.fixture
def everything(command, tmp_path):
    """All that `import` writes and prints."""

    def run(content):
        (tmp_path / "log").write_text(content)
        ran = command("import", "log", "--to", "cases", "--no-rehearsal")
        paths = [path for path in (tmp_path / "cases").rglob("*") if path.is_file()]
        assert paths, ran.text
        return ran.text + "".join(path.read_text() for path in paths)

    return run


LOGIN = json.dumps({"name": "ada", "password": SECRET})
LEAKS = {
    "arguments": record(CHAT, (ARGUMENTS, LOGIN)),
    "result": record(CHAT, (RESULT, LOGIN)),
    "result in a result": record(CHAT, (RESULT, json.dumps({"stdout": LOGIN}))),
    "result in prose": record(CHAT, (RESULT, f"Found:\n```json\n{LOGIN}\n```")),
    "deltas": streamed(*call_in_pieces(LOGIN), chunk("tool_calls"), "[DONE]"),
    "deltas that are cut": streamed(*call_in_pieces(LOGIN[:-2])),
    "aws": record(CHAT, ("/request/body/aws_secret_access_key", SECRET)),
    "azure": record(CHAT, ("/request/body/azure_ad_token", SECRET)),
    "vertex text": record(CHAT, ("/request/body/vertex_credentials", json.dumps({"private_key_id": SECRET}))),
    "vertex object": record(CHAT, ("/request/body/vertex_credentials", {"private_key_id": SECRET})),
    "extra headers": record(CHAT, ("/request/body/extra_headers", {"X-Tenant": SECRET})),
    "pem": record(CHAT, (PROMPT, f"Is this valid?\n{PEM}\nThanks.")),
    "pem that is cut": record(CHAT, (RESULT, PEM[:94])),
    "codex": record(RESPONSES, ("/request/body/client_metadata", {"x-codex-installation-id": SECRET})),
    "codex turn": record(
        RESPONSES, ("/request/body/client_metadata", {"x-codex-turn-metadata": json.dumps({"installation_id": SECRET})})
    ),
    "scanner": record(CHAT, (PROMPT, f"Use glpat-{SECRET}{SECRET} or sk_live_{SECRET * 3}.")),
    "dotenv": record(CHAT, (RESULT, f"PORT=80\nDB_PASSWORD={SECRET}\n")),
    "yaml": record(CHAT, (RESULT, f"db:\n  password: {SECRET}\n")),
    "python": record(CHAT, (RESULT, str({"clientSecret": f"it's {SECRET}"}))),
    "echo": record(CHAT, (ARGUMENTS, LOGIN), (PROMPT, f"Log in with {SECRET}.")),
    "basic": record(CHAT, ("/request/headers/Authorization", "Basic " + encoded(f"ada:{SECRET}")), (PROMPT, SECRET)),
    "escaped": record(CHAT, ("/request/headers/api-key", f"{SECRET}/+"), (PROMPT, f"See /login/{SECRET}%2F%2B")),
    "schema": record(
        CHAT, ("/request/body/tools/0/function/parameters/properties/password", {"type": "string", "default": SECRET})
    ),
}


@pytest.mark.parametrize("place", LEAKS)
def test_a_secret_is_removed_and_the_case_stays_valid(everything, command, tmp_path, place):
    left = everything(lines(LEAKS[place]))
    assert SECRET.lower() not in left.lower()
    assert pieces(LOGIN)[-3] not in left
    assert "REMOVED" in left
    (request,) = tmp_path.glob("cases/*/*/*.request.json")
    assert command("lint", request).status == 0


def test_arguments_stay_json_and_keep_their_other_members(everything, tmp_path):
    everything(lines(record(CHAT, (ARGUMENTS, '{"password": "a\\"b", "pin_secret": 1234, "name": "ada"}'))))
    (request,) = tmp_path.glob("cases/*/*/*.request.json")
    arguments = json.loads(request.read_text())["messages"][1]["tool_calls"][0]["function"]["arguments"]
    assert json.loads(arguments) == {"password": "REMOVED", "pin_secret": "REMOVED", "name": "ada"}


WITH_KEY = record(ANTHROPIC, ("/request/headers/x-api-key", SECRET))
QUOTING = record(CHAT, ("/id", f"of-{SECRET}"), (PROMPT, f"Why is {SECRET} refused?"), ("/request/body/note", SECRET))
LISTING = {"request": {"method": "GET", "uri": f"https://api.example/v1/models?key={SECRET}"}}
OTHER_RECORDS = {
    "earlier": lines(WITH_KEY, QUOTING),
    "later": lines(QUOTING, WITH_KEY),
    "damaged": lines(QUOTING, changed(WITH_KEY, ("/response/status", "fine"))),
    "skipped": cassette(interaction(QUOTING), LISTING),
    "setting": lines(QUOTING, record(CHAT, ("/request/body/api_key", SECRET))),
}


@pytest.mark.parametrize("other", OTHER_RECORDS)
def test_a_key_of_another_record_is_removed(everything, lint, other):
    assert SECRET.lower() not in everything(OTHER_RECORDS[other]).lower()
    ran = lint(OTHER_RECORDS[other])
    assert "/note" in ran.text
    assert SECRET not in ran.text + json.dumps(ran.results)


@pytest.mark.parametrize(
    "exchange",
    [
        *(LEAKS[place] for place in ("aws", "azure", "vertex text", "vertex object", "extra headers")),
        record(CHAT, ("/request/body/password", SECRET[:7])),
        record(CHAT, (ARGUMENTS, LOGIN[:-1]), ("/request/body/note", PEM)),
        record(CHAT, ("/request/body/api_key", SECRET), ("/request/body/messages/0/role", "x" * 50 + SECRET * 9)),
        record(
            CHAT,
            (ARGUMENTS, LOGIN),
            ("/response/status", 400),
            ("/response/body", json.dumps(changed(ERRORS[CHAT], ("/error/message", f"Bad: {SECRET}")))),
        ),
    ],
)
def test_lint_shows_no_secret(lint, exchange):
    ran = lint(lines(exchange))
    assert "REMOVED" in ran.text
    assert SECRET[:7] not in ran.text + json.dumps(ran.results)


def test_logprobs_do_not_spell_a_removed_key(everything):
    tokens = [{"token": piece, "logprob": -1, "bytes": None, "top_logprobs": []} for piece in pieces(SECRET)]
    logprobs = {"content": tokens, "refusal": None}
    answer = changed(ANSWERS[CHAT], ("/choices/0/message/content", SECRET), ("/choices/0/logprobs", logprobs))
    events = [
        changed(chunk(content=token["token"]), ("/choices/0/logprobs", {"content": [token], "refusal": None}))
        for token in tokens
    ]
    plain = record(CHAT, ("/response/body", json.dumps(answer)))
    left = everything(lines(WITH_KEY, plain, streamed(chunk(role="assistant"), *events, chunk("stop"), "[DONE]")))
    assert pieces(SECRET)[1] not in left


def test_a_hosted_tools_arguments_are_searched_across_deltas(everything):
    deltas = [
        {"type": "response.mcp_call_arguments.delta", "output_index": 7, "item_id": "m", "delta": piece}
        for piece in pieces(LOGIN)
    ]
    assert pieces(LOGIN)[-3] not in everything(lines(streamed(STREAMS[RESPONSES][0], *deltas, protocol=RESPONSES)))


def test_an_attached_text_file_is_searched(everything):
    attached = encoded(f"API_KEY={SECRET}\n")
    gemini = record(
        GEMINI, ("/request/body/contents/0/parts/+1", {"inlineData": {"mimeType": "text/plain", "data": attached}})
    )
    part = {"type": "input_file", "filename": "a.txt", "file_data": "data:text/plain;base64," + attached}
    left = everything(lines(gemini, record(RESPONSES, ("/request/body/input/0/content/+1", part))))
    assert attached not in left
    assert encoded("API_KEY=REMOVED\n") in left


def test_code_schemas_and_placeholders_stay_as_they_are(everything):
    code = (
        "def login(password: str, api_key=None):\n"
        "    connect(password=args.password2, token=make_token2(), pwd='/srv/app1')\n"
        "API_KEY=${API_KEY}; pem.strip('-----BEGIN PRIVATE KEY-----').strip('-----END PRIVATE KEY-----')\n"
        "Send content-type as a service_account."
    )
    result = '{ "token": "Hello", "next_page_token": "CAoQAA1234567890", "max_tokens": 5, "has_password": true }'
    schema = {"type": "string", "description": "The user's own."}
    signed = "AWS4-HMAC-SHA256 Credential=a/b, SignedHeaders=host;content-type, Signature=abc"
    exchange = record(
        CHAT,
        ("/request/headers/Authorization", signed),
        ("/request/body/vertex_credentials", {"type": "service_account"}),
        ("/request/body/tools/0/function/parameters/properties/password", schema),
        (PROMPT, code),
        (RESULT, result),
    )
    left = everything(lines(exchange))
    assert [text for text in (code, result, schema["description"]) if json.dumps(text) not in left] == []
