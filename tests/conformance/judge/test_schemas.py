import copy
import json

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nyro_conformance.exceptions import SetupError
from nyro_conformance.framing import SSE, parsed
from nyro_conformance.judge.validity.schemas import check_schema
from nyro_conformance.protocols.registry import specs
from nyro_conformance.schemas.shapes import KINDS
from nyro_conformance.schemas.store import SCHEMAS, document, has_document, snapshots
from nyro_conformance.sdk.impact import messages
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol
from tests.golden_corpus import golden_cases

PINNED, NEWER = snapshots()[:2]
HI = [{"role": "user", "content": "Hi"}]
REQUESTS = {
    CHAT: {"model": "m", "messages": HI},
    RESPONSES: {"model": "m", "input": "Hi"},
    ANTHROPIC: {"model": "m", "max_tokens": 9, "messages": HI},
    GEMINI: {"contents": [{"parts": [{"text": "Hi"}]}]},
}
CALL = {"type": "function_call", "call_id": "c", "name": "f", "arguments": "{}"}
USAGE = {"input_tokens": 1, "output_tokens": 2}
MESSAGE = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": USAGE}
CHUNK = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": []}


def findings(protocol, kind, body, **options):
    return [
        f"{found.rule.level} {found.rule.id.removeprefix(f'schema.{kind}.')}: {found.message}"
        for found in check_schema(protocol, kind, body, **options)
    ]


def asked(protocol, fields, **options):
    return findings(protocol, "request", REQUESTS[protocol] | fields, **options)


def said(*parts):
    return {"messages": [{"role": "user", "content": list(parts)}]}


def without(body, key):
    return {name: value for name, value in body.items() if name != key}


@pytest.mark.parametrize(
    ("protocol", "fields", "finding"),
    [
        (CHAT, {"messages": [{"role": "tool", "content": "1"}]}, "/messages/0/tool_call_id is missing."),
        (CHAT, {"messages": [{"content": "Hi"}]}, "/messages/0/role is missing."),
        (CHAT, {"messages": [{"role": "user", "content": None}]}, "/messages/0/content is missing."),
        (CHAT, {"messages": [None]}, "/messages/0 is null, not an object."),
        (CHAT, {"stop": 5}, "/stop is an integer, not a string or a list."),
        (CHAT, {"n": True}, "/n is a boolean, not an integer."),
        (
            CHAT,
            said({"type": "image_url", "image_url": "x"}),
            "/messages/0/content/0/image_url is a string, not an object.",
        ),
        (RESPONSES, {"input": [CALL | {"arguments": {}}]}, "/input/0/arguments is an object, not a string."),
        (RESPONSES, {"input": [without(CALL, "type") | {"id": "fc"}]}, "/input/0/type is missing."),
        (
            RESPONSES,
            {"input": [without(CALL, "call_id") | {"callid": "c"}]},
            '/input/0/call_id is missing; "callid" stands in its place.',
        ),
        (RESPONSES, {"input": [{"type": "reasoning", "id": "rs"}]}, "/input/0/summary is missing."),
        (ANTHROPIC, {"max_tokens": 9.5}, "/max_tokens is a number, not an integer."),
        (ANTHROPIC, {"tools": [{"name": "f"}]}, "/tools/0/input_schema is missing."),
        (ANTHROPIC, said({"type": 5, "text": "Hi"}), "/messages/0/content/0/type is an integer, not a string."),
        (GEMINI, {"system_instruction": "Be brief."}, "/system_instruction is a string, not an object."),
        (GEMINI, {"contents": "Hi"}, "/contents is a string, not a list."),
        (
            GEMINI,
            {"generationConfig": {"responseSchema": {"type": ["STRING"]}}},
            "/generationConfig/responseSchema/type is a list, not a string.",
        ),
    ],
)
def test_what_the_api_would_refuse_is_one_must_finding_with_its_pointer(protocol, fields, finding):
    assert asked(protocol, fields) == [f"must required-member: In the request, {finding}"]


@pytest.mark.parametrize(
    ("protocol", "fields", "rule", "words"),
    [
        (CHAT, {"top_k": 5}, "unknown-key", "/top_k is not a key"),
        (CHAT, {"a/b~": 5}, "unknown-key", "/a~1b~0 is not a key"),
        (CHAT, {"verbosity": "loud"}, "unknown-value", '/verbosity is "loud", not "high", "low" or "medium".'),
        (RESPONSES, {"input": [{"type": "hologram", "depth": 3}]}, "unknown-value", '/input/0/type is "hologram"'),
        (RESPONSES, {"input": [CALL | {"type": "function_cal"}]}, "unknown-value", 'the nearest is "function_call"'),
        (ANTHROPIC, {"cache_control": {"type": "lasting", "days": 3}}, "unknown-value", "/cache_control/type is"),
        (ANTHROPIC, {"tools": [{"type": "oracle_20990101"}]}, "unknown-value", "/tools/0/type is"),
        (GEMINI, {"contents": [{"parts": [{"hologram": {}}]}]}, "unknown-key", "/contents/0/parts/0/hologram is"),
    ],
)
def test_what_may_be_newer_than_the_snapshots_is_one_lesser_finding(protocol, fields, rule, words):
    [finding] = asked(protocol, fields)
    assert finding.startswith(f"should {rule}: ")
    assert words in finding
    assert asked(protocol, fields, closed=True) == [finding.replace("should", "must", 1)]


@pytest.mark.parametrize(
    ("protocol", "fields"),
    [
        (CHAT, {"stream": False, "tools": [], "temperature": None, "provider": None, "max_tokens": 9.0}),
        (CHAT, {"messages": [{"role": "assistant", "content": None, "reasoning_details": [{}], "annotations": []}]}),
        (RESPONSES, {"input": [{"role": "assistant", "content": [{"type": "output_text", "text": "Yo"}]}]}),
        (RESPONSES, {"input": [{"role": "user", "content": [{"type": "input_image", "image_url": "data:,"}]}]}),
        (RESPONSES, {"input": [{"type": "reasoning", "summary": []}, {"id": "msg_1"}]}),
        (ANTHROPIC, {"output_format": {"type": "json_schema", "schema": {}}}),
        (ANTHROPIC, {"model": None, "anthropic_version": "vertex-2023-10-16"}),
        (
            GEMINI,
            {"generation_config": {"max_output_tokens": "9", "responseSchema": {"type": "object", "minItems": 1}}},
        ),
        (GEMINI, {"tools": {"function_declarations": {"name": "f"}}, "safetySettings": [{"category": 7}]}),
    ],
)
def test_other_spellings_that_the_api_takes_have_no_finding(protocol, fields):
    assert asked(protocol, fields) == []


def test_an_answer_fails_only_for_what_the_sdks_read():
    assert findings(ANTHROPIC, "response", without(MESSAGE, "usage")) == [
        "must required-member: In the answer, /usage is missing."
    ]
    assert findings(ANTHROPIC, "response", without(MESSAGE, "model") | {"id": 5}) == [
        "should declared-member: In the answer, /id is an integer, not a string.",
        "should declared-member: In the answer, /model is missing.",
    ]
    assert findings(ANTHROPIC, "response", []) == ["must required-member: The answer is a list, not an object."]


def test_an_event_is_named_by_its_type():
    assert findings(ANTHROPIC, "event", {"type": "content_block_stop"}) == [
        "must required-member: In the content_block_stop event, /index is missing."
    ]


def test_an_untagged_event_is_held_to_the_form_that_it_resembles():
    assert findings(CHAT, "event", without(CHUNK, "choices")) == [
        "must required-member: In the event, /choices is missing."
    ]
    assert findings(CHAT, "event", {"error": {"type": "server_error"}}) == [
        "must required-member: In the event, /error/message is missing."
    ]


def test_geminis_error_may_be_in_a_list():
    error = {"error": {"code": 429, "message": "Slow down.", "status": "RESOURCE_EXHAUSTED"}}
    assert findings(GEMINI, "error", error) == findings(GEMINI, "error", [error]) == []
    assert findings(GEMINI, "error", [error, error]) != []


def test_a_fault_that_every_message_repeats_is_one_finding():
    assert len(asked(CHAT, {"messages": [{"role": "user"}] * 500})) == 1


def test_a_member_is_valid_if_any_snapshot_allows_it():
    mixed = {"temperature": 0.5, "messages": [*HI, {"role": "system", "content": "Be brief."}]}
    assert asked(ANTHROPIC, mixed) == []
    assert ["/messages/1/role" in finding for finding in asked(ANTHROPIC, mixed, snapshot=PINNED)] == [True]
    assert ["/temperature" in finding for finding in asked(ANTHROPIC, mixed, snapshot=NEWER)] == [True]


@pytest.mark.parametrize(
    ("protocol", "fields", "finding"),
    [
        (ANTHROPIC, {"temperature": "hot"}, "/temperature is a string, not a number."),
        (RESPONSES, {"input": [{"type": "clock_call", "id": "c"}]}, "/input/0/call_id is missing."),
    ],
)
def test_a_snapshot_that_does_not_know_a_member_cannot_excuse_it(protocol, fields, finding):
    assert asked(protocol, fields) == [f"must required-member: In the request, {finding}"]


def test_our_own_output_needs_the_header_for_a_beta_field():
    beta = {"context_management": {"edits": []}}
    assert asked(ANTHROPIC, beta) == asked(ANTHROPIC, beta, closed=True, headers={"Anthropic-Beta": "b"}) == []
    assert len(asked(ANTHROPIC, beta, closed=True, headers={})) == 1


def test_an_unknown_snapshot_is_refused_with_the_known_ones():
    with pytest.raises(SetupError, match=f"no snapshot '../cases'; use one of {PINNED}, "):
        asked(CHAT, {}, snapshot="../cases")


def test_a_long_key_or_word_is_cut_short():
    assert max(map(len, asked(CHAT, {"k" * 9999: 1, "verbosity": "v" * 9999}))) < 250


@pytest.mark.parametrize("levels", [250, 5000])
def test_deep_nesting_is_followed_up_to_the_limit(levels):
    schema = {"type": 5.5}
    for _ in range(levels):
        schema = {"items": schema}
    assert len(asked(GEMINI, {"generationConfig": {"responseSchema": schema}})) == (levels < 256)


KEYS = st.sampled_from(
    "type role content messages input tools choices delta error item response parts contents text output x_y".split()  # noqa: SIM905
)
WORDS = st.sampled_from(["user", "text", "message", "error", "function", "response.created", "true", "5", "\ud800"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(VALUES)
def test_any_json_value_gets_sentences_and_no_exception(value):
    for protocol in Protocol:
        for kind in KINDS:
            assert all(finding.endswith(".") for finding in findings(protocol, kind, value))


@pytest.mark.parametrize("snapshot", snapshots())
def test_every_member_that_the_sdks_read_is_in_the_snapshot(snapshot):
    """A bump that renames one of these types would otherwise soften its findings in silence."""
    for schemas in (spec.validity.schemas for spec in specs() if has_document(snapshot, spec.validity.schemas.file)):
        definitions = document(snapshot, schemas.file).definitions
        for owner, keys in schemas.read_by_sdks.items():
            assert set(keys.split()) <= definitions[owner]["properties"].keys(), owner


def holders(value):
    if isinstance(value, dict | list):
        yield from [value] if isinstance(value, dict) else []
        for item in value.values() if isinstance(value, dict) else value:
            yield from holders(item)


def damaged(body):
    """The body with each member in turn deleted, retyped and misspelt."""
    body = copy.deepcopy(body)
    for holder in list(holders(body)):
        for key in [key for key, value in holder.items() if value is not None]:
            value = holder.pop(key)
            for stand_in in ({}, {key: [[5]]}, {f"{key}x": value}):
                holder.update(stand_in)
                yield body
                holder.pop(f"{key}x", None)
            holder[key] = value


@pytest.mark.parametrize("protocol", list(Protocol))
def test_a_stock_validator_agrees_on_which_bodies_meet_the_committed_schema(protocol):
    schema = json.loads((SCHEMAS / NEWER / f"{protocol}.json").read_bytes())
    [golden] = [golden for golden in golden_cases() if golden.id == "tools/one-call"]
    verdicts = set()
    for kind in ("request", "response"):
        validator = jsonschema.Draft202012Validator(schema | {"$ref": f"#/$defs/{kind}"})
        [(_, body)] = messages(f"{protocol}.{kind}.json", golden.files[f"{protocol}.{kind}.json"])
        for variant in damaged(body):
            is_valid = not findings(protocol, kind, variant, snapshot=NEWER, closed=True)
            assert is_valid == validator.is_valid(variant), variant
            verdicts.add(is_valid)
    assert verdicts == {True, False}


def recorded_messages(record):
    answer = record["response"]
    if answer["status"] != 200:
        return [("error", parsed(answer["body"]))]
    sent = [("request", record["request"]["body"])] if record["request"] else []
    if answer["body"].lstrip().startswith("{"):
        return [*sent, ("response", parsed(answer["body"]))]
    return [*sent, *(("event", event.payload) for event in SSE.read(answer["body"].encode()) if not event.is_done)]


@pytest.mark.parametrize("snapshot", [None, *snapshots()])
def test_no_first_party_recording_has_a_must_finding(snapshot, recordings):
    first_party = [record for record in recordings if record["first_party"] and record["response"]]
    failed = {
        record["id"]: finding
        for record in first_party
        for kind, body in recorded_messages(record)
        for finding in findings(record["protocol"], kind, body, snapshot=snapshot)
        if finding.startswith("must")
    }
    assert first_party
    assert failed == {}


@pytest.mark.parametrize(("word", "faults"), [("request_too_large", 0), ("request_too_small", 1)])
def test_an_error_type_that_the_api_sends_is_known_though_the_sdk_lacks_it(word, faults):
    body = {"type": "error", "error": {"type": word, "message": "Over 32 MB."}}
    assert len(list(check_schema(ANTHROPIC, "error", body))) == faults
