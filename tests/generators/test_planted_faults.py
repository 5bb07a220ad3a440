"""A law that no fault breaks proves nothing."""

import pytest
from msgspec.structs import replace

import nyro_ir as ir
from nyro_generators import laws, strategies
from nyro_generators.properties import Subject, prove
from nyro_ir import api, folding, losses
from nyro_ir.codecs import codec
from nyro_ir.codecs.shared import stream_reader
from nyro_ir.framing import sse
from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI


def in_codec(protocol, function, change):
    """Changes the result of one of a codec's functions."""
    sound = getattr(codec(protocol), function)
    faulty = replace(codec(protocol), **{function: lambda *given: change(sound(*given), *given)})
    return api, "codec", lambda name: faulty if name == protocol else codec(name)


def in_body(protocol, edit):
    return in_codec(protocol, "write_request", lambda wire, request, _: (*wire[:2], edit(wire[2], request)))


def in_request(protocol, edit):
    return in_codec(protocol, "read_request", lambda request, *_: edit(request) or request)


def without(key):
    return lambda body, _: {name: value for name, value in body.items() if name != key}


def leak_the_bag(body, request):
    return request.vendor.passthrough_safe | body


def hide_the_temperature(request):
    if request.generation.temperature is not None:
        request.extra["temperature"], request.generation.temperature = request.generation.temperature, None


def reverse_results(body, _):
    results = [message for message in body["messages"] if message["role"] == "tool"]
    for message, content in zip(results, [message["content"] for message in reversed(results)], strict=True):
        message["content"] = content
    return body


def sum_usage(usage, news):
    return replace(news, input_tokens=(usage.input_tokens or 0) + (news.input_tokens or 0))


def forget_the_cache(answer, _):
    answer.usage.input_tokens -= answer.usage.cache_read_tokens or 0
    return answer


def end_well(reader, *, marked):
    reader.out.append(ir.Done())


def feed_as_text(parser, chunk, feed=sse.SseParser.feed):
    return feed(parser, chunk.decode(errors="replace").encode())


def overloaded_is_final(error, *_):
    return replace(error, kind=ir.AiErrorKind.UNKNOWN) if error.status == 529 else error


CHAT_REQUESTS, ANTHROPIC_REQUESTS = strategies.wire_requests(CHAT), strategies.wire_requests(ANTHROPIC)
FAULTS = {
    "a dropped IR field": (laws.no_ir_field_lost, CHAT_REQUESTS, in_body(CHAT, without("seed"))),
    "a dropped Ext field": (laws.no_ext_field_lost, ANTHROPIC_REQUESTS, in_body(ANTHROPIC, without("top_k"))),
    "a dropped bag field": (laws.no_bag_field_lost, CHAT_REQUESTS, in_body(CHAT, without("user"))),
    "an added default": (laws.exact, CHAT_REQUESTS, in_body(CHAT, lambda body, _: {"stream": False} | body)),
    "a field hidden in extra": (laws.homes_hold, CHAT_REQUESTS, in_request(CHAT, hide_the_temperature)),
    "an ignored edit": (laws.edits_arrive, CHAT_REQUESTS, in_body(CHAT, without("temperature"))),
    "a leaked bag key": (laws.nothing_leaks, CHAT_REQUESTS, in_body(ANTHROPIC, leak_the_bag)),
    "a leaked signature": (
        laws.signatures_stay_with_their_issuer,
        ANTHROPIC_REQUESTS,
        (ir.carriers, "is_foreign", lambda *_: False),
    ),
    "silently lost instructions": (laws.no_silent_loss, CHAT_REQUESTS, in_body(GEMINI, without("systemInstruction"))),
    "a silently lost setting": (laws.there_and_back, ANTHROPIC_REQUESTS, in_body(CHAT, without("top_p"))),
    "a loss that is none": (
        laws.no_false_loss,
        CHAT_REQUESTS,
        (losses, "_OPTIONAL_FIELDS", {ir.GenerationConfig: {"top_p": "safety_settings"}}),
    ),
    "a missing limit": (laws.valid_out, strategies.requests(), in_body(ANTHROPIC, without("max_tokens"))),
    "swapped results": (laws.calls_keep_their_results, strategies.requests(), in_body(CHAT, reverse_results)),
    "uncounted cache reads": (
        laws.token_totals_are_conserved,
        strategies.wire_answers(ANTHROPIC),
        in_codec(ANTHROPIC, "read_response", forget_the_cache),
    ),
    "summed usage": (laws.streamed_and_plain_agree, strategies.wire_streams(), (folding, "update_usage", sum_usage)),
    "a split character": (laws.cuts_do_not_matter, strategies.wire_streams(), (sse.SseParser, "feed", feed_as_text)),
    "a cut that ends well": (
        laws.a_cut_stream_is_no_success,
        strategies.wire_streams(ANTHROPIC),
        (stream_reader.StreamReader, "end_of_stream", end_well),
    ),
    "a wrong error kind read": (
        laws.errors_are_classified,
        strategies.wire_errors(ANTHROPIC),
        in_codec(ANTHROPIC, "read_error", overloaded_is_final),
    ),
    "a wrong error kind written": (
        laws.error_kinds_survive,
        strategies.wire_errors(CHAT),
        in_codec(GEMINI, "write_error", lambda wire, _: (500 if wire[0] == 429 else wire[0], wire[1])),
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_breaks_its_law(fault, monkeypatch):
    law, strategy, patch = FAULTS[fault]
    monkeypatch.setattr(*patch)
    with pytest.raises(laws.Breach):
        prove(Subject(strategy, [law]), examples=300, shrink=False)


def test_a_decoder_that_trusts_its_input_breaks_the_law_of_garbage(monkeypatch):
    monkeypatch.setattr(
        *in_codec(CHAT, "read_error", lambda error, _, body, headers: replace(error, message=str(body.get("error"))))
    )
    with pytest.raises(AttributeError):
        prove(Subject(strategies.garbage(CHAT), [laws.codecs_raise_only_their_own_errors]), shrink=False)
