import json
import re
from contextlib import nullcontext

import pytest
import yaml

from nyro_conformance.corpus.case import MEDIA_URL
from nyro_conformance.harness.library import Library, library_driver
from nyro_conformance.harness.plan import Plan
from nyro_conformance.location import served_media
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol
from tests.conformance.judge.valid_wire import ANSWERS, ERRORS, STREAMS, as_sse, changed, chunk
from tests.conformance.traffic.recorded import HAR, cassette, interaction, lines, record

KEY = "sk-proj-" + "a1B2" * 10
NATIVE = f"{CHAT}:{CHAT}"


def saved(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def only_case(files):
    (text,) = (text for name, text in files.items() if name.endswith("case.json"))
    return json.loads(text)


@pytest.fixture
def imported(command, tmp_path):
    """The files of the cases that some traffic gives."""
    runs = iter(range(99))

    def run(content, *, rehearsal=False):
        number = next(runs)
        (tmp_path / f"traffic{number}").write_bytes(content.encode())
        ran = command(
            "import", f"traffic{number}", "--to", f"cases{number}", "--rehearsal" if rehearsal else "--no-rehearsal"
        )
        assert ran.status == 0, ran.text
        return saved(tmp_path / f"cases{number}")

    return run


def test_a_har_file_of_chromium_imports_and_passes_on_every_route(command, tmp_path):
    assert command("import", HAR, "--to", "cases").text.count(": 25 routes\n") == 4
    assert "not-a-real" not in str(saved(tmp_path / "cases"))
    ran = command("run", "--corpus", "cases", "--case", "*/is-it-warm-*", "--json", "report.json")
    assert (ran.status, [result["outcome"] for result in ran.results]) == (0, ["pass"] * 4 * 50)


def test_the_recorded_messages_are_the_authored_wire_files(imported):
    files = {name.rpartition("/")[2]: text for name, text in imported(lines(record(ANTHROPIC, stream=True))).items()}
    assert files.keys() == {"case.json", "anthropic.request.json", "anthropic.response.sse"}
    assert files["anthropic.response.sse"] == as_sse(STREAMS[ANTHROPIC])
    assert json.loads(files["anthropic.request.json"]) == record(ANTHROPIC)["request"]["body"]
    assert [block["type"] for block in json.loads(files["case.json"])["answer"]["content"]] == ["text", "tool_use"]


def test_incidents_and_lone_messages_become_cases_that_pass(command, tmp_path):
    limited = {"status": 429, "headers": {"Retry-After": "7"}, "body": json.dumps(ERRORS[CHAT])}
    (tmp_path / "log").write_text(
        lines(
            record(CHAT, ("/response", limited)),
            record(CHAT, ("/response/body", as_sse(STREAMS[CHAT][:2])), stream=True),
            record(RESPONSES, ("/response", None)),
            ANSWERS[RESPONSES],
        )
    )
    text = command("import", "log", "--to", "cases").text
    assert (text.count(": 25 routes"), text.count("is a stand-in")) == (4, 2)
    errors = [
        json.loads(path.read_bytes())["answer"].get("error", {}) for path in tmp_path.glob("cases/*chat/*/case.json")
    ]
    assert {(error["kind"], error.get("retry_after")) for error in errors} == {
        ("rate_limit_error", 7),
        ("unexpected_eof", None),
    }


def test_a_case_keeps_the_protocols_that_can_express_it(imported):
    stored = only_case(imported(lines(record(RESPONSES, ("/request/body/previous_response_id", "resp_0")))))
    assert (stored["clients"], stored["upstreams"]) == ([RESPONSES], [RESPONSES])
    searching = lines(record(GEMINI, ("/request/body/tools/+1", {"googleSearch": {}})))
    assert only_case(imported(searching))["upstreams"] == list(Protocol)
    rehearsed = only_case(imported(searching, rehearsal=True))
    assert (rehearsed["clients"], rehearsed["upstreams"]) == ([GEMINI], list(Protocol))


def test_a_route_that_the_reference_gateway_fails_stays_and_is_named(command, tmp_path, monkeypatch):
    faulty = Library("faulty", lambda source, target, body: body, lambda source, target, body: {}, routes=[NATIVE])
    monkeypatch.setattr(Plan, "opened", lambda plan: nullcontext(library_driver(faulty)))
    (tmp_path / "log").write_text(lines(record(CHAT)))
    ran = command("import", "log", "--to", "cases")
    assert re.search(rf"the reference gateway fails it with \S+ on {NATIVE}", ran.text)
    stored = only_case(saved(tmp_path / "cases"))
    assert (ran.status, stored["clients"], stored["upstreams"]) == (0, list(Protocol), list(Protocol))


def test_a_client_that_cannot_say_the_request_is_left_out_with_the_reason(command, tmp_path):
    limited = {"mode": "ANY", "allowedFunctionNames": ["sow", "reap"]}
    tools = [{"functionDeclarations": [{"name": name} for name in ("sow", "reap", "rest")]}]
    body = {
        "contents": [{"parts": [{"text": "Work."}]}],
        "tools": tools,
        "toolConfig": {"functionCallingConfig": limited},
    }
    (tmp_path / "log").write_text(lines({"request": record(GEMINI)["request"] | {"body": body}}))
    assert "anthropic, bedrock cannot ask it (request.tool-choice" in command("import", "log", "--to", "cases").text
    stored = only_case(saved(tmp_path / "cases"))
    assert (stored["clients"], stored["upstreams"]) == ([CHAT, RESPONSES, GEMINI], list(Protocol))


def test_keys_cookies_and_account_ids_are_removed_wherever_they_stand(imported):
    secrets = [
        "gateway-token-77",
        "crumb-12345678",
        "acme-corp-9",
        "ada@example.com",
        "in-the-query-1",
        "mcp-token-5",
        KEY,
    ]
    said = (
        " ".join(secrets)
        + " projects/acme-cloud/locations/us org-AbCdEfGh12345678AbCd https://a.example/?sig=abcdefgh1"
    )
    exchange = record(
        RESPONSES,
        ("/request/path", "/v1/responses?key=in-the-query-1"),
        ("/request/headers", {"Authorization": "Bearer gateway-token-77", "Cookie": "a=1; session=crumb-12345678"}),
        ("/response/headers", {"openai-organization": "acme-corp-9"}),
        ("/request/body/user", "ada@example.com"),
        ("/request/body/tools/+1", {"type": "mcp", "server_label": "s", "headers": {"X-Pass": "mcp-token-5"}}),
        ("/request/body/input/0/content/0/text", f"Mind {said} please."),
        (
            "/response/body",
            json.dumps(changed(ANSWERS[RESPONSES], ("/output/0/content/0/text", said), ("/user", "ada"))),
        ),
    )
    files = str(imported(lines(exchange)))
    assert [secret for secret in (*secrets, "acme", "AbCdEfGh", "abcdefgh1", '"ada"') if secret in files] == []
    assert "please." in files


def test_words_that_only_resemble_secrets_stay(imported):
    said = "A task-oriented-dialogue-system for the assistant: Bearer authentication, org-chart, key=3."
    arguments = {"user": "ada", "max_tokens": 5}
    edits = ("/request/body/messages/0/content", said), ("/request/body/messages/1/content/0/input", arguments)
    request = only_case(imported(lines(record(ANTHROPIC, ("/request/headers/x-api-key", "assistant"), *edits))))[
        "request"
    ]
    assert (request["messages"][0]["content"][0]["text"], request["messages"][1]["content"][0]["input"]) == (
        said,
        arguments,
    )


@pytest.mark.parametrize("pieces", [[KEY], [KEY[:5], KEY[5:20], KEY[20:]], [KEY[:30], KEY[30:]]], ids=len)
def test_a_key_is_removed_however_a_stream_spreads_it(imported, pieces):
    stream = [chunk(role="assistant"), *(chunk(content=piece) for piece in pieces), chunk("stop"), "[DONE]"]
    files = imported(lines(record(CHAT, ("/response/body", as_sse(stream)), stream=True)))
    assert "a1B2" not in str(files)
    assert only_case(files)["answer"]["content"][0]["text"] == "REMOVED"


@pytest.mark.parametrize(
    ("protocol", "place", "part", "suffix"),
    [
        (
            CHAT,
            "messages/0/content",
            {"type": "image_url", "image_url": {"url": "https://far.example/a.JPG?w=2"}},
            "jpg",
        ),
        (RESPONSES, "input/0/content", {"type": "input_file", "file_url": "https://far.example/paper"}, "pdf"),
        (
            ANTHROPIC,
            "messages/0/content",
            {"type": "image", "source": {"type": "url", "url": "http://far.example/a"}},
            "png",
        ),
        (
            GEMINI,
            "contents/0/parts",
            {"file_data": {"mime_type": "audio/mpeg", "file_uri": "gs://far.example/a"}},
            "mp3",
        ),
    ],
)
def test_remote_media_becomes_a_served_file_of_its_type(imported, protocol, place, part, suffix):
    files = str(imported(lines(record(protocol, (f"/request/body/{place}/+1", part)))))
    (name,) = set(re.findall(re.escape(MEDIA_URL) + r"([\w.]+)", files))
    assert (name in served_media(), name.rpartition(".")[2]) == (True, suffix)
    assert "far.example" not in files


def test_a_case_is_overwritten_only_when_asked(command, tmp_path):
    (tmp_path / "log").write_text(lines(record(), record()))
    arguments = "import", "log", "--to", "cases", "--no-rehearsal"
    assert "1 written, 1 kept" in command(*arguments).text
    first = saved(tmp_path / "cases")
    (case,) = tmp_path.glob("cases/*/*/case.json")
    case.write_text("edited")
    assert "--force" in command(*arguments).text
    assert case.read_text() == "edited"
    assert command(*arguments, "--force").status == 0
    assert saved(tmp_path / "cases") == first


def test_a_damaged_entry_is_named_and_the_rest_are_imported_inside_the_folder(command, tmp_path):
    (tmp_path / "log").write_text(lines(record(CHAT, ("/request/body/messages", 7)), record(CHAT, ("/id", "../../up"))))
    ran = command("import", "log", "--to", "cases", "--no-rehearsal")
    assert (ran.status, "log:1: the request is not openai-chat" in ran.text) == (2, True)
    assert len(list(tmp_path.glob("cases/openai-chat/up-*/case.json"))) == 1


RECORDS = [record(protocol, stream=protocol in (CHAT, GEMINI)) for protocol in Protocol]
CASSETTE = cassette(*map(interaction, RECORDS))
LAYOUTS = {
    "lines": [
        lines(*RECORDS),
        "\n\n".join(map(json.dumps, RECORDS)),
        lines(*(json.dumps(each, indent=2) for each in RECORDS)),
    ],
    "cassette": [
        CASSETTE,
        yaml.safe_dump(yaml.safe_load(CASSETTE), indent=6, width=40),
        CASSETTE.replace("\n- ", "\n\n- "),
    ],
    "har": [
        HAR.read_text("utf-8"),
        *(json.dumps(json.loads(HAR.read_bytes()), indent=indent) for indent in (None, 0, "\t")),
    ],
    "transcript": [as_sse(STREAMS[ANTHROPIC]), as_sse(STREAMS[ANTHROPIC]).rstrip()],
    "body": [json.dumps(ANSWERS[GEMINI]), json.dumps(ANSWERS[GEMINI], indent=4)],
}


@pytest.mark.parametrize("form", LAYOUTS)
def test_a_file_gives_the_same_cases_however_it_was_saved(imported, form):
    clean, *others = LAYOUTS[form]
    expected = imported(clean)
    for text in (*others, "\ufeff" + clean, clean.replace("\n", "\r\n"), f"\n\n{clean}\n\n"):
        assert imported(text) == expected


def test_the_reference_gateway_carries_the_quirks_of_real_hosts(command, tmp_path):
    """One counts reasoning apart from its output. OpenAI puts a deferred tool's call in a namespace of its name."""
    usage = {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 41}
    counted_apart = ANSWERS[CHAT] | {"usage": usage | {"completion_tokens_details": {"reasoning_tokens": 30}}}
    output = [item | ({"namespace": item["name"]} if "name" in item else {}) for item in ANSWERS[RESPONSES]["output"]]
    assert any("namespace" in item for item in output)
    answers = {CHAT: counted_apart, RESPONSES: ANSWERS[RESPONSES] | {"output": output}}
    records = (record(protocol, ("/response/body", json.dumps(body))) for protocol, body in answers.items())
    (tmp_path / "log").write_text(lines(*records))
    told = command("import", "log", "--to", "cases").text
    assert ("2 written" in told, "the reference gateway" in told) == (True, False)


def test_a_recorded_stream_with_comments_is_rehearsed_as_it_was_recorded(command, tmp_path):
    commented = record(CHAT, ("/response/body", ": busy\n\n" + as_sse(STREAMS[CHAT])), stream=True)
    (tmp_path / "log").write_text(lines(commented))
    assert ": 25 routes\n" in command("import", "log", "--to", "cases").text
