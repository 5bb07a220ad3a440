"""The client sends what the official SDKs send, and reads what they read."""

import gzip
import re
import zlib
from contextlib import suppress
from dataclasses import replace

import pytest

from nyro_conformance.reference.messages import HttpResponse
from nyro_conformance.reference.translation import translate
from nyro_conformance.results import Outcome
from nyro_ir.jsonio import loads
from tests.conformance.harness.small_gateways import UPSTREAM, editing, exchanges, results, rules
from tests.conformance.judge.in_process import check_of, relay
from tests.mocked_sdks import ASK_CLAUDE, ASK_GEMINI, HELLO, SDK_ERRORS, MockedSdks

_OF_KEY_AND_CONNECTION = {"authorization", "x-api-key", "x-goog-api-key", "host", "connection", "content-length"}
_OF_THE_MACHINE = {"x-stainless-os", "x-stainless-arch", "x-stainless-timeout", "accept-encoding"}


class RecordingSdks(MockedSdks):
    def _client(self, library):
        def refuse(request):
            self.headers = dict(request.headers)
            return library.Response(400, json={})

        return library.Client(transport=library.MockTransport(refuse), trust_env=False)

    def headers_of(self, client, stream):
        gemini = self.google.models.generate_content_stream if stream else self.google.models.generate_content
        with suppress(*SDK_ERRORS):
            {
                "c": lambda: self.openai.chat.completions.create(model="m", messages=HELLO, stream=stream),
                "r": lambda: self.openai.responses.create(model="m", input="Hello", stream=stream),
                "a": lambda: self.anthropic.messages.create(**ASK_CLAUDE, stream=stream),
                "g": lambda: list(gemini(**ASK_GEMINI)),
            }[client]()
        return self.headers


def without_versions(headers):
    return {
        name: "" if name in _OF_THE_MACHINE else re.sub(r"\d+([.-]\d+\w*)+", "VERSION", value)
        for name, value in headers.items()
        if name not in _OF_KEY_AND_CONNECTION
    }


@pytest.mark.parametrize("mode", ["json", "stream"])
@pytest.mark.parametrize("client", "crag")
def test_the_headers_are_those_of_the_official_sdk(client, mode):
    arrived = {}

    def gateway(call, send):
        arrived.update(call.headers)
        return translate(call, send)

    (exchange,) = exchanges(gateway, check_of("text/hello", client * 2, mode))
    del arrived[UPSTREAM]
    # The server takes this one off, as it is of one hop.
    arrived["accept-encoding"] = exchange.request.headers.get("accept-encoding", "")
    theirs = RecordingSdks().headers_of(client, mode == "stream")
    assert without_versions(arrived) == without_versions(theirs)
    assert theirs["accept-encoding"].startswith(arrived["accept-encoding"])


def test_an_authored_request_gets_no_stream_options():
    (exchange,) = exchanges(relay, check_of("usage/not-asked-for", "cc", "stream"))
    assert "stream_options" not in loads(exchange.request.body)
    assert b'"prompt_tokens"' not in exchange.reply.body


@pytest.mark.parametrize("route", ["cc", "ca"])
def test_usage_is_owed_only_to_a_client_that_asks(route):
    def gateway(call, send):
        return translate(replace(call, body=call.body.replace(b'"include_usage":true', b'"include_usage":false')), send)

    unasked, asked = results(
        gateway, *(check_of(f"usage/{name}", route, "stream") for name in ("not-asked-for", "plain"))
    )
    assert (rules(unasked), rules(asked)) == (set(), {"response.usage.lost"})


def test_a_gateway_may_ask_for_usage_for_its_own_books():
    gateway = editing(lambda body: body.update(stream_options={"include_usage": True}))
    (result,) = results(gateway, check_of("usage/not-asked-for", "cc", "stream"))
    assert result.outcome == Outcome.PASS


@pytest.mark.parametrize("mode", ["json", "stream"])
def test_a_gzip_answer_of_several_members_is_read_whole(mode):
    async def gateway(call, send):
        told = await translate(call, send)
        body = await told.read()
        members = b"".join(gzip.compress(body[start : start + 100]) for start in range(0, len(body), 100))
        return HttpResponse(told.status, told.headers | {"content-encoding": "gzip"}, members)

    (result,) = results(gateway, check_of("text/hello", "cc", mode))
    assert result.outcome == Outcome.PASS


@pytest.mark.parametrize("window", [zlib.MAX_WBITS, -zlib.MAX_WBITS])
def test_a_deflate_answer_is_read_with_or_without_its_header(window):
    async def gateway(call, send):
        told = await translate(call, send)
        body = zlib.compress(await told.read(), wbits=window)
        return HttpResponse(told.status, told.headers | {"content-encoding": "deflate"}, body)

    (result,) = results(gateway, check_of("text/hello", "cc"))
    assert result.outcome == Outcome.PASS
