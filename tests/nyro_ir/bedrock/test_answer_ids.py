"""Converse gives an answer no id, and Claude Code joins messages that share one."""

import pytest

import nyro_ir as ir

CLIENTS = ["anthropic", "openai-chat", "openai-responses"]


def answer(text):
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": text}]}},
        "stopReason": "end_turn",
        "usage": {"inputTokens": 5, "outputTokens": 2, "totalTokens": 7},
    }


@pytest.mark.parametrize("client", CLIENTS)
def test_two_answers_get_two_ids_and_each_the_same_one_every_time(client):
    one, again, other = (ir.convert_response("bedrock", client, answer(text)).body["id"] for text in "aab")
    assert one == again != other


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(("own_id", "expected"), [(None, "request-7"), ("its-own", "its-own")])
def test_a_stream_gets_the_id_that_the_caller_gives_unless_it_has_one(client, own_id, expected):
    response = ir.decode_response("bedrock", answer("a"))
    response.id = own_id
    encoder = ir.StreamEncoder(client, answer_id="request-7")
    written = b"".join(map(encoder.feed, ir.unfold(response))) + encoder.close()
    assert ir.fold(ir.decode_stream(client, written)).id == expected
