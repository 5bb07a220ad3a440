"""The corpus leaves out nothing that a protocol has. Rows and words newer than the first snapshot have tests apart."""

import json
import re
from collections import Counter
from functools import cache

import pytest

import nyro_ir as ir
from nyro_conformance.corpus.selection import expand
from nyro_conformance.corpus.wire_names import stream_file
from nyro_conformance.framing import SSE, parsed
from nyro_conformance.location import GOLDEN
from nyro_conformance.pointers import dig, nodes
from nyro_conformance.routes import all_routes, matches
from nyro_ir import homing
from nyro_ir.content import Block, ContentBlock, block_type
from nyro_ir.node import walk
from nyro_ir.protocol import ANTHROPIC, BEDROCK, CHAT, GEMINI, RESPONSES
from tests.conformance.judge.in_process import PROTOCOLS, corpus

SHARED_BLOCKS = "text image tool_use tool_result thinking citation"
BLOCKS = {
    CHAT: f"{SHARED_BLOCKS} audio file refusal",
    RESPONSES: f"{SHARED_BLOCKS} file refusal redacted_thinking server_tool_use server_tool_result executable_code "
    "code_execution_result opaque",
    ANTHROPIC: f"{SHARED_BLOCKS} document search_result redacted_thinking server_tool_use server_tool_result "
    "container_upload",
    GEMINI: f"{SHARED_BLOCKS} audio file server_tool_use server_tool_result executable_code code_execution_result",
    BEDROCK: f"{SHARED_BLOCKS} audio document search_result redacted_thinking server_tool_use server_tool_result",
}
REPORTED_FAULTS = {
    "system-text-lost": "??",
    "tool-result-media-lost": "??",
    "user-media-lost": "??",
    "empty-content-emitted": "??",
    "parallel-turn-regrouped": "??",
    "gemini-call-result-mispaired": "g? ?g",
    "identifier-illegal-for-target": "??",
    "schema-keyword-rejected": "??",
    "strict-flag-flipped": "??",
    "tool-choice-mistranslated": "??",
    "non-function-tool-dropped": "??",
    "structured-output-dropped": "??",
    "generation-control-mistranslated": "??",
    "cache-marker-dropped": "a? ca",
    "cache-prefix-unstable": "??",
    "previous-response-ignored": "r?",
    "gemini-thought-signature-lost": "?g",
    "reasoning-replay-broken": "?[ra] [cra]?",
    "tool-stop-reported-as-end": "??",
    "truncation-reported-as-complete": "??",
    "refusal-reported-as-normal": "??",
    "required-field-missing": "??",
    "tool-index-collision": "??",
    "stream-arguments-lost": "??",
    "anthropic-block-lifecycle": "a?",
    "responses-item-lifecycle": "r?",
    "stream-envelope-wrong": "??",
    "harmless-chunk-misread": "?[cra]",
    "cache-token-arithmetic": "??",
    "reasoning-tokens-uncounted": "?[crg]",
    "stream-usage-misfolded": "??",
    "midstream-error-swallowed": "??",
    "cut-stream-reported-as-success": "??",
    "error-envelope-wrong": "??",
    "error-class-lost": "??",
    "retry-after-dropped": "??",
    "beta-header-dropped": "aa",
    "content-encoding-mismatch": "??",
    "network-split-corrupts": "??",
    "legal-sse-variant-ignored": "?[crag]",
}
"""Each kind, with the routes on which it can occur: globs over the client's and the upstream's letter."""


@cache
def definitions(protocol):
    first = min((GOLDEN / "schemas").glob(f"*/{protocol}.json"))
    return json.loads(first.read_bytes())["$defs"]


@cache
def declared_words(protocol):
    """Every member's name and every enum's value in the snapshot."""
    schemas = [node for _, node in nodes(definitions(protocol)) if type(node) is dict]
    names = {name for schema in schemas if type(schema.get("properties")) is dict for name in schema["properties"]}
    return names, {word for schema in schemas if type(schema.get("enum")) is list for word in schema["enum"]}


def tags_of(protocol, schema):
    if "$ref" in schema:
        return tags_of(protocol, definitions(protocol)[schema["$ref"].rpartition("/")[2]])
    options = (tag for option in schema.get("anyOf", []) for tag in tags_of(protocol, option))
    return {*options, *(dig(schema, "properties", "type", "enum") or [])}


def wire(protocol, name):
    return [golden.files[key] for golden in corpus().values() if (key := f"{protocol}.{name}") in golden.files]


@cache
def answers(protocol):
    whole = [ir.decode_response(protocol, data) for data in wire(protocol, "response.json")]
    streams = wire(protocol, stream_file(protocol).partition(".")[2])
    return whole, [ir.fold(ir.decode_stream(protocol, [data])) for data in streams]


@cache
def vouched_pointers(protocol, name):
    """The places whose value no encoder of ours is the only source of: authored files, and witnesses."""
    found = set()
    for golden in corpus().values():
        key = f"{protocol}.{name}"
        values = [(witness.pointer, witness.value) for witness in golden.case.witnesses if witness.file == key]
        if (GOLDEN / "cases" / golden.id / key).exists():
            values.append(("", parsed(golden.files[key])))
        found |= {pointer for start, value in values for pointer, node in nodes(value, start) if node is not None}
    return found


def unvouched(protocol, name, paths):
    names, pointers = declared_words(protocol)[0], vouched_pointers(protocol, name)
    declared = [path for path in paths if path.rpartition("/")[2] in names]
    assert len(declared) > len(paths) / 2
    return [path for path in declared if not any(f"{pointer}/".startswith(f"/{path}/") for pointer in pointers)]


def test_the_corpus_has_300_cases_and_5000_checks():
    assert len(corpus()) >= 300
    assert len(expand(list(corpus().values()))) >= 5000


def test_no_two_cases_for_the_same_clients_have_the_same_reason():
    reasons = Counter((golden.case.why, *golden.case.clients) for golden in corpus().values())
    assert [why for why, count in reasons.items() if count > 1] == []


@pytest.mark.parametrize("protocol", ir.Protocol)
def test_every_request_row_has_an_authored_file_or_a_witness(protocol):
    rows = homing.table(protocol).request
    in_path = ((GEMINI, "model"), (BEDROCK, "modelId"))
    paths = [path for path, row in rows.items() if row.home != "drop" and (protocol, path) not in in_path]
    # The harness sets `stream` for each mode, and sends the headers.
    assert unvouched(protocol, "request.json", [path for path in paths if path != "stream"]) == []
    sent = {name for golden in corpus().values() for name in golden.case.request.vendor.ingress}
    assert {path for path, row in rows.items() if row.header} <= sent


@pytest.mark.parametrize("protocol", ir.Protocol)
def test_every_answer_and_usage_row_has_an_authored_file_or_a_witness(protocol):
    table, usage = homing.table(protocol), "usageMetadata" if protocol == GEMINI else "usage"
    assert unvouched(protocol, "response.json", [*table.response, *(f"{usage}/{path}" for path in table.usage)]) == []


def test_every_block_variant_belongs_to_some_protocol():
    variants = {str(variant.__struct_config__.tag) for variant in ContentBlock.__args__}
    assert {name for names in BLOCKS.values() for name in names.split()} == variants


@pytest.mark.parametrize("protocol", ir.Protocol)
def test_every_block_variant_is_on_the_wire(protocol):
    path = "/v1beta/models/m:generateContent" if protocol == GEMINI else None
    requests = [ir.decode_request(protocol, data, path=path) for data in wire(protocol, "request.json")]
    found = (node for message in (*requests, *answers(protocol)[0]) for _, node in walk(message))
    assert set(BLOCKS[protocol].split()) - {block_type(node) for node in found if isinstance(node, Block)} == set()


@pytest.mark.parametrize(
    ("protocol", "union", "size"),
    [(RESPONSES, "event", 53), (ANTHROPIC, "event", 8), (ANTHROPIC, "RawContentBlockDelta", 5)],
)
def test_every_type_of_stream_event_is_played(protocol, union, size):
    declared = tags_of(protocol, definitions(protocol)[union])
    events = [event for data in wire(protocol, "response.sse") for event in SSE.read(data)]
    assert len(declared) == size
    assert declared - {event.type for event in events} - {str(dig(e.payload, "delta", "type")) for e in events} == set()


def test_every_member_of_a_chat_delta_is_played():
    declared = next(schema for name, schema in definitions(CHAT).items() if name.endswith("Chunk.Choice.Delta"))
    events = (event for data in wire(CHAT, "response.sse") for event in SSE.read(data))
    deltas = [dig(event.payload, "choices", 0, "delta") or {} for event in events]
    # Only gateways write `extra_content`, to carry a signature.
    assert declared["properties"].keys() - {key for delta in deltas for key in delta if delta[key]} <= {"extra_content"}


@pytest.mark.parametrize("protocol", ir.Protocol)
def test_every_stop_reason_is_played(protocol):
    words = homing.table(protocol).stop_reasons
    declared = words.keys() & declared_words(protocol)[1]
    whole, streamed = answers(protocol)
    assert len(declared) >= 3
    assert declared - {answer.raw_stop_reason for answer in whole} == set()
    assert {words[word] for word in declared} - {answer.stop_reason for answer in streamed} == set()


@pytest.mark.parametrize("protocol", ir.Protocol)
def test_every_kind_of_error_is_played(protocol):
    errors = [json.loads(data) for data in wire(protocol, "error.json")]
    kinds = {
        ir.decode_error(protocol, error["status"], error["body"], headers=error["headers"]).kind for error in errors
    }
    kinds |= {answer.error.kind for some in answers(protocol) for answer in some if answer.error}
    # These two filter with a stop reason, never with an error.
    assert set(ir.AiErrorKind) - kinds == (
        {ir.AiErrorKind.CONTENT_FILTERED} if protocol in (ANTHROPIC, BEDROCK) else set()
    )


@pytest.mark.parametrize("kind", REPORTED_FAULTS)
def test_every_reported_kind_of_fault_has_a_case_on_each_of_its_routes(kind):
    letters = {protocol: letter for letter, protocol in PROTOCOLS.items()}
    wanted = {
        route for route in all_routes() if matches("".join(map(letters.get, route)), REPORTED_FAULTS[kind].split())
    }
    tagged = [golden for golden in corpus().values() if kind in golden.case.tags]
    assert wanted
    assert wanted - {check.route for check in expand(tagged)} == set()


def test_no_case_names_a_host_that_a_gateway_could_reach():
    """Gateways download what a request points at."""
    requests = (data for protocol in ir.Protocol for data in wire(protocol, "request.json"))
    hosts = {host.lower() for data in requests for host in re.findall(rb"https?://([\w.-]+)", data)}
    assert {host for host in hosts if not host.endswith(b".invalid")} == {b"json-schema.org"}
