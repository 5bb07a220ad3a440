"""A codec from outside the package converts to and from every built-in one."""

import pytest
from msgspec.structs import asdict, replace

import nyro_ir as ir
from nyro_ir import codecs, homing, opentrans
from nyro_ir.protocol import protocols
from tests.nyro_ir.traffic import ANTHROPIC, CHAT, GEMINI, PROTOCOLS, converted, folded, sse, text_of
from tests.toy_protocol.registration import toy_codec

each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)
TURNS = [{"who": "user", "text": "Hi"}, {"who": "bot", "text": "Hello"}, {"who": "user", "text": "Why?"}]
REQUEST = {"model": "m", "limit": 50, "heat": 0.5, "rules": "Be brief.", "turns": TURNS, "stream": True}
ANSWER = {"id": "a1", "model": "m", "text": "Because.", "stop": "full", "usage": {"read": 7, "written": 3}}
EVENTS = [
    {"event": "start", "id": "a1", "model": "m"},
    {"event": "text", "text": "Be"},
    {"event": "text", "text": "cause."},
    {"event": "end", "stop": "full", "usage": {"read": 7, "written": 3}},
]


@pytest.fixture
def unregistered():
    with toy_codec() as codec:
        yield codec


@pytest.fixture
def toy(unregistered):
    codecs.register(unregistered)
    return unregistered


@each_protocol
def test_a_request_goes_there_and_back(toy, protocol):
    there = ir.convert_request("toy", protocol, REQUEST)
    assert ir.decode_request(protocol, there.body, path=there.path).generation.max_tokens == 50
    back = ir.convert_request(protocol, "toy", there.body, path=there.path)
    assert (back.path, back.body) == ("/toy/talk", REQUEST)


@each_protocol
def test_an_answer_goes_there_and_back(toy, protocol):
    there = ir.convert_response("toy", protocol, ANSWER)
    assert ir.decode_response(protocol, there.body).stop_reason == "max_tokens"
    back = ir.convert_response(protocol, "toy", there.body).body
    # Responses always writes a count of cached tokens.
    assert back["usage"].pop("reread", 0) == 0
    assert back == ANSWER


@each_protocol
def test_a_stream_goes_there_and_back(toy, protocol):
    back = folded("toy", converted(protocol, "toy", converted("toy", protocol, sse(*EVENTS))))
    assert (back.id, text_of(back), back.stop_reason, back.error) == ("a1", "Because.", "max_tokens", None)
    assert (back.usage.input_tokens, back.usage.output_tokens) == (7, 3)


@each_protocol
def test_an_error_goes_there_and_back(toy, protocol):
    body = {"error": {"status": 429, "message": "Slow down."}}
    there = ir.encode_error(protocol, ir.decode_error("toy", 429, body, headers={"Retry-After": "2"}))
    back = ir.encode_error("toy", ir.decode_error(protocol, there.status, there.body, headers=there.headers))
    assert (back.status, back.headers["retry-after"], back.body) == (429, "2", body)


@each_protocol
@pytest.mark.parametrize(
    ("ending", "kind"),
    [([], "unexpected_eof"), ([{"event": "error", "error": {"status": 429, "message": "No."}}], "rate_limit_error")],
)
def test_a_cut_or_failed_stream_stays_a_failure(toy, protocol, ending, kind):
    data = sse(*EVENTS[:2], *ending)
    assert folded("toy", data).error.root_kind == kind
    back = folded("toy", converted(protocol, "toy", converted("toy", protocol, data)))
    assert (text_of(back), back.error.is_retryable) == ("Be", True)


def test_it_is_exact_through_the_json_form_and_the_flat_view(toy):
    body = REQUEST | {"novel": {"a": None}}
    stored = ir.from_json(ir.AiRequest, ir.to_json(ir.decode_request("toy", body)))
    assert ir.encode_request("toy", stored).body == body
    assert opentrans.marshal_request("toy", opentrans.normalize_request("toy", body)).body == body


def test_its_facts_decide_what_is_repaired_and_reported(toy):
    body = {"temperature": 1.5, "seed": 4, "messages": [{"role": "user", "content": "Hi", "name": "Ann"}]}
    wire = ir.convert_request(CHAT, "toy", body)
    assert wire.body == {"heat": 1, "turns": TURNS[:1]}
    assert {loss.path for loss in wire.losses} == {"/messages/0/name", "/generation/temperature", "/generation/seed"}
    image = {"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}}
    with pytest.raises(ir.Untranslatable, match="toy cannot take image/png by URL"):
        ir.convert_request(ANTHROPIC, "toy", {"messages": [{"role": "user", "content": [image]}]})


def test_the_bridges_of_other_protocols_reach_it(toy):
    config = {"thinkingConfig": {"thinkingBudget": 2048}}
    wire = ir.convert_request(GEMINI, "toy", {"contents": [{"parts": [{"text": "Hi"}]}], "generationConfig": config})
    assert wire.losses == [ir.Loss("/ext/thinking_config", "toy does not reason")]


def test_it_is_listed_with_its_homing_table(toy):
    assert codecs.registered() == protocols() == (*ir.Protocol, "toy")
    assert homing.table(ir.Protocol("toy")).request["heat"].home == "generation.temperature"


def test_a_declared_protocol_without_a_codec_is_unknown(unregistered):
    with pytest.raises(ir.UnknownProtocol, match="no codec is registered"):
        ir.decode_request("toy", REQUEST)


def test_no_part_of_a_codec_has_a_default(unregistered):
    facts = unregistered.facts
    for struct in (unregistered, facts, facts.holds, facts.limits, facts.signatures, facts.media):
        given = asdict(struct)
        for name in given:
            with pytest.raises(TypeError, match=f"Missing required argument '{name}'"):
                type(struct)(**{key: value for key, value in given.items() if key != name})


def test_a_codec_that_lacks_a_fact_is_refused(unregistered):
    facts = unregistered.facts
    faulty = {
        "lacks framings": {"framings": ()},
        "lacks read_error": {"read_error": None},
        "lacks facts.homing": {"facts": replace(facts, homing=None)},
        "lacks facts.holds.seed": {"facts": replace(facts, holds=replace(facts.holds, seed=None))},
        "facts.quoted_integers must be a bool": {"facts": replace(facts, quoted_integers="no")},
    }
    for message, changes in faulty.items():
        with pytest.raises(ir.InvalidCodec, match=message):
            codecs.register(replace(unregistered, **changes))
    assert "toy" not in codecs.registered()


def test_a_protocol_keeps_its_first_codec(toy):
    codecs.register(toy)
    for protocol in ("toy", GEMINI):
        with pytest.raises(ir.InvalidCodec, match=f"{protocol} already has a codec"):
            codecs.register(replace(toy, facts=replace(toy.facts, protocol=ir.Protocol(protocol))))


@each_protocol
def test_a_built_in_codec_would_pass_the_same_check(unregistered, protocol):
    built_in = codecs.codec(protocol)
    assert built_in.facts.protocol == protocol
    codecs.register(replace(built_in, facts=replace(built_in.facts, protocol=ir.Protocol("toy"))))
    assert "toy" in codecs.registered()
