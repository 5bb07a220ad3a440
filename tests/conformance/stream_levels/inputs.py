"""Streams, faulty and benign, each with the stream that was meant and with the judge's findings."""

import json
from itertools import pairwise
from typing import NamedTuple, get_args

from nyro_conformance.corpus.case import Framing as ScriptFraming
from nyro_conformance.corpus.selection import expand
from nyro_conformance.framing import SSE, events_of
from nyro_conformance.harness.upstream.sse_variants import with_variants
from nyro_conformance.judge.verdict import judge
from nyro_conformance.pointers import dig, string
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.rules import MUST
from nyro_conformance.selftest.variants import variants
from nyro_conformance.selftest.variants.scripted import read_faults
from nyro_conformance.selftest.variants.variant import is_in
from nyro_conformance.traffic.entries import Found
from nyro_conformance.traffic.linting import lint
from nyro_conformance.traffic.recorders import from_record
from nyro_conformance.traffic.secrets import Secrets
from nyro_ir.protocol import ANTHROPIC, CHAT, RESPONSES, Protocol
from tests.conformance.judge.in_process import corpus, exchange_of
from tests.conformance.judge.test_grammar import ROWS, bytes_of
from tests.conformance.judge.valid_wire import STREAMS, WITH_SSE, as_sse, changed
from tests.conformance.traffic.test_known_verdicts import known_inputs


class Input(NamedTuple):
    name: str
    protocol: Protocol
    body: bytes
    intended: bytes
    musts: frozenset[str]
    shoulds: frozenset[str]


def _input(name, protocol, body, intended, findings):
    musts = frozenset(finding.rule for finding in findings if finding.level == MUST)
    return Input(name, protocol, body, intended, musts, frozenset(finding.rule for finding in findings) - musts)


def _linted(name, record, intended):
    protocol = Protocol(record["protocol"])
    result = lint(Found(name, from_record(record)), Secrets(), protocol=protocol)
    assert result.outcome != "error", result.reason
    return _input(name, protocol, record["response"]["body"].encode(), intended, result.findings)


def _written(name, protocol, text, intended=None):
    response = {"status": 200, "headers": {"content-type": "text/event-stream"}, "body": text}
    return _linted(name, {"protocol": protocol, "response": response}, as_sse(intended or STREAMS[protocol]).encode())


def _inserted(text):
    return lambda payloads: as_sse(payloads[:1]) + text + as_sse(payloads[1:])


def _replaced(old, new):
    return lambda payloads: as_sse(payloads).replace(old, new)


def _scripted(*options):
    return lambda payloads: b"".join(with_variants(SSE, [as_sse(payloads).encode()], options)).decode()


def _all_named(name):
    lines = ("" if name is None else f"event: {name}\n") + "data: "
    return lambda payloads: "".join(
        lines + (payload if type(payload) is str else json.dumps(payload)) + "\n\n" for payload in payloads
    )


SCRIPT_OPTIONS = {
    "crlf": "Lines end in CRLF",
    "cr": "Lines end in CR",
    "no-space": "No space after `data:`",
    "comments": "Comments",
    "fields": "`id:` and `retry:` in each event",
    "multiline": "JSON on several `data:` lines",
    "name-last": "`event:` after `data:`",
    "bom": "A byte order mark",
    "open-end": "No blank line at the end",
}
FORMS = {
    **{SCRIPT_OPTIONS[option]: _scripted(option) for option in get_args(ScriptFraming)},
    "LF and then CRLF end an event": _replaced("\n\n", "\n\r\n"),
    "`id:` in each event, and comments": _scripted("fields", "comments"),
    "`retry:` alone": _inserted("retry: 3000\n\n"),
    "`event: ping` alone": _inserted("event: ping\n\n"),
    "`event: error` alone": _inserted("event: error\n\n"),
    "A ping with JSON": _inserted('event: ping\ndata: {"type": "ping"}\n\n'),
    "Data that is not JSON": _inserted("data: working\n\n"),
    "Empty data": _inserted("data: \n\n"),
    "A line that is no field": _inserted("working\n\n"),
    "More blank lines": _inserted("\n\n"),
    "No `event:` lines": _all_named(None),
    "Each event is named `message`": _all_named("message"),
    "No `data:` before the JSON": _replaced("data: {", "{"),
    "A space at the end of the data": _replaced("\n\n", " \n\n"),
    "A comment at the end": lambda payloads: as_sse(payloads) + ": done\n\n",
    "Other data at the end": lambda payloads: as_sse([*payloads, "done"]),
    "`[DONE]` added at the end": lambda payloads: as_sse([*payloads, "[DONE]"]),
    "The last event is missing": lambda payloads: as_sse(payloads[:-1]),
    "The last event twice": lambda payloads: as_sse([*payloads, payloads[-1]]),
}
"""The rows of the table in docs/streams.md."""


def forms():
    return [
        _written(name, protocol, write(STREAMS[protocol])) for name, write in FORMS.items() for protocol in WITH_SSE
    ]


def grammar_examples():
    return [
        _written(f"{rule} at {edits[0][0]!r}", protocol, bytes_of(protocol, *edits).decode())
        for protocol, rule, edits in ROWS
    ]


def reorderings():
    """Each event swapped with the next, and each sent twice. Content that is swapped or doubled is another answer."""
    found = []
    for protocol in WITH_SSE:
        stream = STREAMS[protocol]
        # The loss of empty arguments would not show.
        payloads = json.loads(json.dumps(stream).replace('"{}"', json.dumps('{"city": "Oslo"}')))
        for place, (one, other) in enumerate(pairwise(payloads)):
            before, after = payloads[:place], payloads[place + 2 :]
            if not (_is_content(one) and _is_content(other)):
                found.append(_written(f"event {place} late", protocol, as_sse([*before, other, one, *after]), payloads))
            if not _is_content(one):
                found.append(
                    _written(f"event {place} twice", protocol, as_sse([*before, one, one, other, *after]), payloads)
                )
    return found


def _is_content(payload):
    is_delta = string(payload, "type").endswith(("_block_delta", ".delta"))
    chat_delta = dig(payload, "choices", 0, "delta") or {}
    return is_delta or "content" in chat_delta or "tool_calls" in chat_delta or bool(dig(payload, "candidates"))


def without_members():
    """A member that the SDKs' types require, left out of every event."""
    paths = {
        CHAT: ["id", "created", "model", "choices.0.index", "choices.0.delta"],
        RESPONSES: ["response.id", "response.model", "sequence_number", "item_id", "output_index", "content_index"],
        ANTHROPIC: ["message.id", "message.model", "message.role", "message.usage", "index"],
    }
    found = []
    for protocol in paths:
        for path in paths[protocol]:
            *steps, key = [int(step) if step.isdigit() else step for step in path.split(".")]
            payloads = changed(STREAMS[protocol])
            for holder in filter(lambda holder: type(holder) is dict, (dig(payload, *steps) for payload in payloads)):
                holder.pop(key, None)
            found.append(_written(f"no {path}", protocol, as_sse(payloads)))
    return found


def shared_inputs():
    """The streams among the inputs with a known verdict. What was meant is the same data, written plainly."""
    found = []
    for record in known_inputs():
        if "event-stream" in record.get("response", {}).get("headers", {}).get("content-type", ""):
            read = SSE.read(record["response"]["body"].encode())
            events = events_of([event.payload or event.data for event in read], named=True)
            found.append(_linted(record["id"], record, b"".join(SSE.write(events))))
    return found


def _stream_variants():
    faults = [
        fault for protocol in WITH_SSE for fault in read_faults(spec_of(protocol).variants.faults / "stream.toml")
    ]
    benign = [one for one in variants().values() if not one.rule and all(scope.modes == "stream" for scope in one.on)]
    return faults + benign


def _is_whole_sse(check):
    case = check.golden.case
    is_plain = case.answer.error is None and not (case.script.abort or case.script.hold_for or case.sequel)
    return check.mode == "stream" and is_plain and not case.request.vendor.ingress


def self_test_variants():
    """Each on one check for each protocol of a client: with calls in its answer, if there is such a check."""
    checks = sorted(filter(_is_whole_sse, expand(list(corpus().values()))), key=_lacks_calls)
    by_client = {protocol: [check for check in checks if check.route.client == protocol] for protocol in WITH_SSE}
    found = []
    for variant in _stream_variants():
        for protocol, candidates in by_client.items():
            for check in candidates:
                if is_in(variant.on, check.golden.id, str(check.route), check.mode):
                    exchange = exchange_of(check, variant.gateway)
                    findings = judge(check, exchange).findings
                    found.append(
                        _input(variant.name, protocol, exchange.reply.body, exchange_of(check).reply.body, findings)
                    )
                    break
    return found


def _lacks_calls(check):
    return check.golden.id != "tools/parallel-calls", check.route.is_native
