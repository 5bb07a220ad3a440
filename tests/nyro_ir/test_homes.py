"""Sections 3 to 6 and 8 of the specification: each field is in its home, and the tests can tell when it is not."""

import sys
from contextlib import contextmanager
from unittest.mock import patch

import msgspec
import pytest

import nyro_ir as ir
from nyro_conformance.pages.homing import render
from nyro_ir import codecs
from nyro_ir.homing import departures, table
from tests.nyro_ir import specification as spec
from tests.nyro_ir.traffic import ANTHROPIC, CHAT, GEMINI, PROTOCOLS, RESPONSES, canonical

each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)
EXT_TYPES = {CHAT: ir.OpenAIChatExt, RESPONSES: ir.OpenAIResponsesExt, ANTHROPIC: ir.AnthropicExt, GEMINI: ir.GoogleExt}


def each_row(rows):
    cases = [pytest.param(protocol, row, id=f"{protocol}:{row.path}") for protocol in rows for row in rows[protocol]]
    return pytest.mark.parametrize(("protocol", "row"), cases)


def request_for(protocol, row):
    base = spec.request_with(protocol, **({"tool_choice": {"type": "auto"}} if "tool_choice/" in row.path else {}))
    return row.placed_in(base)


def stop_words(protocol):
    return [(word, reason) for reason, words in spec.STOP_WORDS[protocol].items() for word in words.split()]


@each_row(spec.REQUEST_ROWS)
def test_a_request_field_goes_to_its_home_and_back(protocol, row):
    body = request_for(protocol, row)
    request = ir.decode_request(protocol, body, path=spec.GEMINI_PATH)
    assert row.is_held_by(request)
    assert type(request.ext) is EXT_TYPES[protocol]
    assert [node.extra for _, node in ir.walk(request) if node.extra] == []
    assert canonical(ir.encode_request(protocol, request).body) == canonical(body)


@each_row(spec.ANSWER_ROWS)
def test_a_response_field_goes_to_its_home_and_back(protocol, row):
    body = row.placed_in(spec.SMALLEST_ANSWERS[protocol])
    response = ir.decode_response(protocol, body)
    assert row.is_held_by(response)
    assert [node.extra for _, node in ir.walk(response) if node.extra] == []
    assert canonical(ir.encode_response(protocol, response).body) == canonical(body)


@each_protocol
def test_each_stop_word_has_its_reason_and_is_kept(protocol):
    for word, reason in stop_words(protocol):
        body = spec.answer_stopped_by(protocol, word)
        response = ir.decode_response(protocol, body)
        assert (response.stop_reason, response.raw_stop_reason) == (reason, word)
        assert ir.encode_response(protocol, response).body == body


@each_protocol
def test_a_translation_writes_the_usual_stop_word(protocol):
    for reason, words in spec.STOP_WORDS[protocol].items():
        wire = ir.encode_response(protocol, ir.AiResponse(content=[ir.Text("Yo")], stop_reason=reason))
        assert ir.decode_response(protocol, wire.body).raw_stop_reason == words.split()[0]


@pytest.mark.parametrize("key", spec.DROPPED)
def test_a_field_that_only_the_sdk_has_is_dropped(key):
    request = spec.read_request(GEMINI, **{key: {"timeout": 5}})
    assert request == spec.read_request(GEMINI)
    assert ir.encode_request(GEMINI, request).body == spec.SMALLEST_REQUESTS[GEMINI]


def test_the_beta_header_is_ingress_and_goes_back_only_to_anthropic():
    request = ir.decode_request(ANTHROPIC, spec.SMALLEST_REQUESTS[ANTHROPIC], headers={"Anthropic-Beta": "a,b"})
    assert request.vendor.ingress == {"anthropic-beta": "a,b"}
    assert ir.encode_request(ANTHROPIC, request).headers["anthropic-beta"] == "a,b"
    wire = ir.encode_request(CHAT, request)
    assert ("anthropic-beta" in wire.headers, spec.lost(wire)) == (False, ["/vendor/ingress/anthropic-beta"])


@pytest.mark.parametrize(
    ("path", "stream"),
    [
        ("/v1beta/models/gemini-3:generateContent", False),
        ("/v1beta/models/gemini-3:streamGenerateContent?alt=sse", True),
        ("/v1beta/models/gemini-3:streamGenerateContent", True),
        ("/v1/projects/p/locations/global/publishers/google/models/gemini-3:generateContent", False),
    ],
)
def test_geminis_model_and_stream_flag_are_in_the_path(path, stream):
    request = ir.decode_request(GEMINI, spec.SMALLEST_REQUESTS[GEMINI], path=path)
    assert (request.model, request.stream, ir.encode_request(GEMINI, request).path) == ("gemini-3", stream, path)


@pytest.mark.parametrize(
    ("key", "home"), [("modelSelectionConfig", "model_selection_config"), ("serviceTier", "service_tier")]
)
def test_the_specifications_own_place_for_a_gemini_field_is_read_too(key, home):
    request = spec.read_request(GEMINI, generationConfig={key: "x"})
    assert request.vendor.passthrough_safe == {home: "x"}
    assert ir.encode_request(GEMINI, request).body == spec.request_with(GEMINI, generationConfig={key: "x"})


@pytest.mark.parametrize(
    "kind",
    [
        *("bash_20250124", "memory_20250818", "tool_search_tool_bm25_20251119", "tool_search_tool_regex_20251119"),
        *(f"code_execution_{date}" for date in (20250522, 20250825, 20260120)),
        *(f"text_editor_{date}" for date in (20250124, 20250429, 20250728)),
        *(f"web_search_{date}" for date in (20250305, 20260209)),
        *(f"web_fetch_{date}" for date in (20250910, 20260209, 20260309)),
    ],
)
def test_an_anthropic_server_tool_is_in_ext_and_keeps_its_position(kind):
    tools = [{"name": "a", "input_schema": {}}, {"type": kind, "name": "hosted"}, {"type": "custom", "name": "b"}]
    request = spec.read_request(ANTHROPIC, tools=tools)
    assert [tool.name for tool in request.tools] == ["a", "b"]
    assert request.ext.server_tools == [ir.HostedTool(tools[1], position=1)]
    assert ir.encode_request(ANTHROPIC, request).body["tools"] == tools
    assert "/ext/server_tools/0" in spec.lost(ir.encode_request(CHAT, request))


@each_protocol
def test_the_tables_have_exactly_the_rows_that_are_tested(protocol):
    rows = table(protocol)
    others = {GEMINI: dict.fromkeys(spec.DROPPED, "drop"), ANTHROPIC: {"anthropic-beta": "ingress.anthropic-beta"}}
    tested = {row.path: row.home for row in spec.REQUEST_ROWS[protocol]} | others.get(protocol, {})
    assert {path: row.home for path, row in rows.request.items()} == tested
    assert {path: row.home for path, row in rows.response.items()} == {
        row.path: row.home for row in spec.ANSWER_ROWS[protocol]
    }
    assert rows.stop_reasons == dict(stop_words(protocol))


def test_the_deprecated_fields_are_marked():
    assert [path for path, row in table(CHAT).request.items() if row.deprecated] == ["function_call", "functions"]


@contextmanager
def swapped(protocol, rows, one, other):
    """The codec as it would be built from a table in which two rows have each other's home."""
    package = codecs.codec(protocol).read_request.__module__.rpartition(".")[0]
    changes = {
        path: rows[twin] if isinstance(rows[twin], str) else msgspec.structs.replace(rows[path], home=rows[twin].home)
        for path, twin in ((one, other), (other, one))
    }
    name = package.rpartition(".")[2]
    with patch.dict(rows, changes), patch.dict(sys.modules), patch.object(codecs, name):
        # The Ext stays, since it is a public type and is built from no table.
        for module in [module for module in sys.modules if module.startswith(package) and module != f"{package}.ext"]:
            del sys.modules[module]
        codecs.codec.cache_clear()
        try:
            yield
        finally:
            codecs.codec.cache_clear()


def fails(test, *arguments):
    try:
        test(*arguments)
    except AssertionError:
        return True
    return False


def swappable(rows):
    """Each row with another that no type check could tell from it. The codecs' own code reads rows without a type."""
    moved = {path: row for path, row in rows.items() if isinstance(row, str) or (row.type and row.home != "drop")}
    for one, row in moved.items():
        alike = (path for path in moved if getattr(moved[path], "type", None) == getattr(row, "type", None))
        if other := next((path for path in alike if moved[path] != row), None):
            yield one, other


@each_protocol
@pytest.mark.parametrize("section", ["request", "response", "usage", "stop_reasons"])
def test_swapping_two_rows_of_a_table_fails_a_test(protocol, section):
    def is_noticed(path):
        if section == "stop_reasons":
            return fails(test_each_stop_word_has_its_reason_and_is_kept, protocol)
        if section == "request":
            row = next(row for row in spec.REQUEST_ROWS[protocol] if row.path == path)
            return fails(test_a_request_field_goes_to_its_home_and_back, protocol, row)
        row = next(row for row in spec.ANSWER_ROWS[protocol] if row.home == section or row.path == path)
        return fails(test_a_response_field_goes_to_its_home_and_back, protocol, row)

    rows, unnoticed = getattr(table(ir.Protocol(protocol)), section), []
    pairs = list(swappable(rows))
    for one, other in pairs:
        with swapped(protocol, rows, one, other):
            if not is_noticed(one):
                unnoticed.append((one, other))
    assert pairs
    assert not is_noticed(pairs[-1][0])
    assert unnoticed == []


def test_the_page_of_homes_has_every_row_and_every_departure_with_its_reason():
    page = render()
    for protocol in PROTOCOLS:
        for row in (*spec.REQUEST_ROWS[protocol], *spec.ANSWER_ROWS[protocol]):
            owner, _, key = row.home.partition(".")
            home = f'vendor.passthrough_safe["{key}"]' if owner == "bag" else row.home
            assert f"| `{row.path.replace('/', '.')}` | `{home}` |" in page
    assert all(item.reason and f"| {item.here} | {item.reason} |" in page for item in departures())
    assert page.count("\n| ", page.index("## Departures")) == len(departures()) + 2
