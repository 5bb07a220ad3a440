import json
import re
import subprocess

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from nyro_conformance.reports.bug_report import render_bug_reports
from nyro_conformance.reports.causes import causes_of
from nyro_conformance.reports.reproduction import curl_commands
from tests.conformance.reports.sample import HOSTILE, changed_greeting, check, hostile, report_of, sample, turn

GREETING = "request.greeting.changed"


def rendered(report):
    return render_bug_reports(causes_of(report), report)[0]


def curls(**members):
    result = changed_greeting()
    result.messages[0] = replace(result.messages[0], **members)
    return curl_commands(causes_of(report_of(result))[0].example)


def test_report(cli, saved, text_snapshot):
    ran = cli("show", "--cause", GREETING, "--report", saved(sample()), "--markdown")
    assert (ran.status, ran.out) == (1, text_snapshot)


def test_a_rule_gives_its_reason_and_its_source():
    assert re.search(
        r"## Why it is wrong\n\n\w.*\n\nSource: `?\w", rendered(report_of(check("a/x", "request.text.lost")))
    )


def test_a_place_is_marked_though_the_finding_quotes_no_value():
    result = check("a/x", "request.text.lost")
    result.findings[0] = replace(result.findings[0], sent_at="/say")
    result.messages = turn({"say": "Hi", "to": "all"}, {"to": "all"}, {"say": "Ho"}, {"say": "Ho"})
    assert re.findall(r"^> +(.*)", rendered(report_of(result)), re.MULTILINE) == ['"say": "Hi",']


def test_each_other_place_and_each_other_member_gets_an_example():
    def lost(case, route, pointer):
        result = check(case, "request.format.lost", route=route)
        return replace(result, findings=[replace(result.findings[0], sent_at=pointer)])

    toward = ("openai-chat", "openai-responses")
    results = [
        *(lost("formats/schema", f"gemini:{upstream}", "/config/schema") for upstream in toward),
        *(lost("a/legacy", f"gemini:{upstream}", "/config/older") for upstream in toward),
        *(lost("a/legacy", f"anthropic:{upstream}", "/output/0/schema") for upstream in toward),
        *(check("a/legacy", route=f"{one}:{other}") for one, other in (toward, toward[::-1])),
    ]
    rest = rendered(report_of(*results)).partition("## Where else it shows")[2]
    assert re.findall(r"^(Reading [\w ]+), as in.*?sent +(\S+)", rest, re.MULTILINE | re.DOTALL) == [
        ("Reading Anthropic Messages", "/output/0/schema"),
        ("Reading Gemini", "/config/older"),
    ]
    assert "Where else" not in rendered(report_of(*results[:2]))


def _with_messages(rule, route="openai-chat:anthropic", status=200):
    asked = {"model": "mine", "max_tokens": 9, "top_p": 0.5, "messages": [{"role": "user", "content": "Hi"}]}
    answered = {"content": [{"type": "text", "text": "Ho"}], "stop_reason": "max_tokens"}
    failure = {"type": "error", "error": {"type": "rate_limit_error", "message": "Slower."}}
    result = check("a/x", rule, route=route)
    result.messages = turn(asked, asked | {"model": "theirs"}, answered if status == 200 else failure, {})
    result.messages[2].status = status
    return rendered(report_of(result)).partition("For comparison")[2]


def test_our_own_translation_of_the_leg_at_fault_stands_beside_the_gateways():
    request = _with_messages("request.setting.lost")
    assert all(line in request for line in ("POST /v1/messages", '"model": "theirs"', '"top_p": 0.5'))
    assert '"finish_reason": "length"' in _with_messages("response.stop-reason.changed")
    assert "HTTP 429" in _with_messages("error.envelope.malformed", status=429)


def test_a_refused_request_is_shown_as_it_could_have_been_sent():
    tools = [{"type": "custom", "custom": {"name": "patch"}}]
    asked = {"model": "mine", "messages": [{"role": "user", "content": "Hi"}], "tools": tools}
    result = check("a/x", "gateway.refused", route="openai-chat:anthropic")
    result.messages = turn(asked, {}, {}, {"error": {"message": "No custom tools."}})[::3]
    ours = rendered(report_of(result)).partition("For comparison")[2]
    assert all(line in ours for line in ("POST /v1/messages", '"name": "patch"', '"input_schema"'))


@pytest.mark.parametrize("route", ["anthropic:anthropic", "gemini:anthropic"])
def test_there_is_no_translation_on_one_protocol_or_of_an_unreadable_message(route):
    assert _with_messages("request.setting.lost", route) == ""


def test_another_cause_under_the_rule_in_the_same_case_is_named():
    others = [check(case, f"request.format.lost:{case[2:]}", route="gemini:gemini") for case in ("a/x", "a/y")]
    report = report_of(check("a/x", "request.format.lost"), *others)
    assert "- Related, and reported apart: `request.format.lost:x`\n" in rendered(report)


def test_text_from_a_gateway_stands_only_in_code():
    html = MarkdownIt("commonmark").render(rendered(hostile()))
    prose = re.sub(r"<code[^>]*>.*?</code>", "", html, flags=re.DOTALL)
    assert [word for word in ("script", "img", "octocat", "http", "heading", "`") if word in prose] == []


def test_a_shell_hands_curl_the_request_as_it_was(tmp_path):
    value = {"text": f"it's $(echo a) `echo b` \\ ! {HOSTILE}".replace("\ud800", "")}
    body = json.dumps({"text": "nyro0123456789abcdef" + value["text"]}, ensure_ascii=False)
    (lines,) = curls(body=body, path="/v1/a'b;$x?alt=sse", headers={"anthropic-beta": "a'$b", "@file": "x"})
    script = 'curl() { printf "%s\\0" "$@"; }; GATEWAY=base KEY=key\n' + "\n".join(lines)
    words = subprocess.run(["sh", "-c", script], capture_output=True, check=True, cwd=tmp_path).stdout.decode()
    *options, data, _ = words.split("\0")
    assert options[1:] == ["base/v1/a'b;$x?alt=sse", "-H", "x-api-key: key", "-H", "anthropic-beta: a'$b", "--data-raw"]
    assert json.loads(data) == value


@pytest.mark.parametrize("members", [{"body": "x" * 30_000}, {"path": ".example/v1"}, {"body_base64": "AA=="}])
def test_a_request_that_cannot_be_pasted_gets_no_curl_command(members):
    assert curls(**members) == []


def test_a_long_message_is_cut_to_the_lines_around_the_finding():
    result = changed_greeting()
    result.messages[0].body = json.dumps({"before": list(range(99)), "say": ["Hi"], "after": list(range(99))})
    first = rendered(report_of(result)).split("Client to gateway:")[1].split("Gateway to")[0]
    assert ('>     "Hi"' in first, first.count(" lines\n"), len(first.splitlines()) < 30) == (True, 2, True)


@pytest.mark.parametrize("wanted", [GREETING, GREETING.upper(), "request.gree*"])
def test_without_markdown_the_cause_is_shown_in_the_terminal(cli, saved, wanted):
    ran = cli("show", "--cause", wanted, "--report", saved(sample()))
    assert (ran.status, f"FAIL Bug {GREETING}" in ran.out, "client → gateway" in ran.out) == (1, True, True)


def test_a_misspelt_cause_is_named(cli, saved):
    ran = cli("show", "--cause", "request.greting.changed", "--report", saved(sample()))
    assert (ran.status, f"did you mean '{GREETING}'" in ran.err) == (2, True)
    ran = cli("show", "--cause", "request.text.losst:x")
    assert (ran.status, "did you mean 'request.text.lost'" in ran.err) == (2, True)


def test_a_cause_that_a_run_no_longer_shows_is_no_failure(cli):
    ran = cli("show", "--cause", "request.text.lost", "text/hello", "--route", "gemini:gemini")
    assert (ran.status, ran.err.splitlines()[-1]) == (0, "request.text.lost did not occur in 2 checks: 2 pass.")


def test_an_agents_run_is_repeated_by_its_own_command_and_not_by_hand():
    result, replay = changed_greeting(), "nyro-conformance agents --case codex/tools/default"
    result.findings = [replace(finding, replay=replay) for finding in result.findings]
    page = rendered(report_of(result))
    assert (replay in page, "serve upstream" in page) == (True, False)
