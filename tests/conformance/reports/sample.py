"""Small model-written reports. Their rules are made up, as those of another release would be."""

import io
import json

from msgspec.structs import replace
from rich.console import Console

from nyro_conformance.judge.evidence import Finding
from nyro_conformance.results import FORMAT, KnownFailure, Message, Outcome, Report, Result
from nyro_conformance.rules import MUST, SHOULD

JSON = {"content-type": "application/json"}
SSE = {"content-type": "text/event-stream"}
HARMS = {
    "request.greeting.changed": "meaning",
    "request.hammer.lost": "meaning",
    "response.usage.bloat.changed": "cost",
}
PICTURE = "iVBORw0K" * 40
HOSTILE = (
    '</script><img src=x onerror="document.title=1">]]> [bold]x[/] \x1b[2J\x00\ud800\uffff\u202e'
    " a|b\\|c ``` @octocat #1 [link](http://127.0.0.1/) {{ 7 * 7 }}\n# heading\r\n```"
)
MINIMAL = {
    "format": 1,
    "target": "bare",
    "results": [
        {
            "case": "future/thing",
            "route": "anthropic:gemini",
            "mode": "stream",
            "outcome": "fail",
            "findings": [{"rule": "request.future.lost", "level": "must", "message": "Gone."}],
        }
    ],
}


def turn(request, forwarded, answer, relayed, status=200):
    def message(sender, receiver, body, **rest):
        is_stream = isinstance(body, str)
        return Message(sender, receiver, SSE if is_stream else JSON, body if is_stream else json.dumps(body), **rest)

    return [
        message("client", "gateway", request, path="/in"),
        message("gateway", "upstream", forwarded, path="/out"),
        message("upstream", "gateway", answer, status=status),
        message("gateway", "client", relayed, status=status),
    ]


def events(*payloads):
    return "".join(f"event: {payload['type']}\ndata: {json.dumps(payload)}\n\n" for payload in payloads)


def finding(cause, level=MUST, known=None):
    rule = cause.partition(":")[0]
    return Finding(
        rule, level, f"It breaks {rule}.", known=known, harm=HARMS.get(rule), cause=cause, title=f"Bug {cause}"
    )


def check(case, *causes, route="anthropic:gemini", outcome=None, level=MUST, known=None):
    findings = [finding(cause, level, known) for cause in causes]
    return Result(case, route, "json", Outcome(outcome or ("fail" if causes and level == MUST else "pass")), findings)


def report_of(*results, target="toy", **fields):
    return Report(FORMAT, target, list(results), **fields)


def changed_greeting():
    replay = "nyro-conformance show text/greeting --route anthropic:anthropic --target toy.toml"
    findings = [
        Finding("stream.toy.ping", SHOULD, "Event 0 is a ping.", None, None, '"ping"', "/0/type", replay),
        Finding(
            "request.greeting.changed",
            MUST,
            "Its case changed.",
            '"Hi"',
            "/say/0",
            '"HI"',
            "/say/0",
            replay,
            harm="meaning",
        ),
    ]
    findings = [replace(one, cause=one.rule, title=f"Bug {one.rule}") for one in findings]
    messages = turn(
        {"model": "m", "say": ["Hi", "Bye"], "picture": PICTURE, "loud": True},
        {"loud": 1, "picture": PICTURE, "say": ["HI", "Bye"], "model": "m", "__mark": None},
        events({"type": "text", "text": "Hello"}, {"type": "stop"}),
        events({"type": "ping"}, {"type": "text", "text": "Hello"}, {"type": "stop"}),
    )
    return Result("text/greeting", "anthropic:anthropic", "stream", Outcome.FAIL, findings, None, messages, ["seed"], 2)


def sample():
    refused = check("errors/busy", "error.wrapper.malformed", route="gemini:openai-chat")
    refused.messages = turn({"q": "why"}, {"ask": "why"}, {"error": "busy"}, {"oops": "busy"}, status=503)
    lossy = check("settings/seed")
    lossy.losses = ["seed", "top_k"]
    return report_of(
        check("text/tidy", "response.comma.spaced", level=SHOULD, route="gemini:gemini"),
        refused,
        check("usage/count", "response.usage.bloat.changed"),
        check("usage/recount", "response.usage.bloat.changed"),
        changed_greeting(),
        lossy,
        check("tools/old", "request.hammer.lost", route="openai-chat:gemini", outcome="known", known="Not built yet."),
        check("media/sound", route="openai-chat:anthropic", outcome="declined"),
        Result("text/tidy", "openai-responses:gemini", "json", Outcome.UNSUPPORTED, [], "It answered 404."),
        Result("text/tidy", "gemini:anthropic", "json", Outcome.ERROR, [], "the run stopped before this check"),
        partial=True,
        date="2026-05-14T09:30:00Z",
        version="1.2.3",
        stale=[KnownFailure("response.nail.lost", "Fixed upstream?", "tools/*")],
    )


def rival():
    return report_of(check("usage/count"), check("text/greeting", "request.greeting.changed"), target="rival")


def agents_run():
    """The cause that stops an agent has fewer checks than the other."""
    stopped = check("claude-code/tools/default", "agent.result.lost")
    damaged = [
        check(f"codex/{name}/default", "request.text.lost", route="openai-responses:anthropic")
        for name in ("tools", "mcp")
    ]
    for result in damaged:
        result.findings = [replace(result.findings[0], feature="text", change="lost", harm="meaning")]
    return report_of(stopped, *damaged)


def hostile():
    """The same awkward text in every field that holds any."""
    text = HOSTILE
    awkward = Finding(text, MUST, text, text, text, text, text, text, cause=text, title=text)
    messages = turn({text: text}, text, f"event: e\ndata: {text}\n\n", [text])
    messages[0].headers, messages[1].path, messages[3].failure = {text: text}, text, text
    return report_of(
        Result(text, "gemini:gemini", text, Outcome.FAIL, [awkward], None, messages, [text]),
        check("a/b", text, outcome="known", known=text),
        Result("a/c", text, "json", Outcome.ERROR, [], text),
        target=text,
        date=text,
        version=text,
        stale=[KnownFailure(text, text, text, text)],
    )


def printed(function, *arguments, **options):
    console = Console(file=io.StringIO(), **{"width": 100, "force_terminal": False} | options)
    function(console, *arguments)
    return console.file.getvalue()
