"""An exchange in the terms of its case, so that no finding shows a value that differs from run to run."""

import re
from collections.abc import Mapping

from msgspec import json
from msgspec.structs import replace

from nyro_conformance.corpus.case import CALLER, Case
from nyro_conformance.exchange import Exchange, Reply, Request
from nyro_conformance.judge.response.reading import Answer
from nyro_conformance.pointers import same_json
from nyro_conformance.transcript import parsed
from nyro_ir import AiResponse, Text


def restored(exchange: Exchange) -> Exchange:
    """With the case's identifiers in all its messages. The nonce stays, since it shows whose words are whose."""
    stand_ins = {used: authored for used, authored in exchange.stand_ins.items() if used != exchange.nonce}

    def request(message: Request) -> Request:
        return replace(message, body=_replaced(message.body, stand_ins))

    def reply(message: Reply) -> Reply:
        return replace(message, body=_replaced(message.body, stand_ins))

    return replace(
        exchange,
        request=request(exchange.request),
        reply=reply(exchange.reply),
        calls=[replace(call, request=request(call.request), reply=reply(call.reply)) for call in exchange.calls],
        sequel=exchange.sequel and restored(exchange.sequel),
        copies=[restored(copy) for copy in exchange.copies],
        control=exchange.control and restored(exchange.control),
    )


def without_nonce(body: bytes, exchange: Exchange) -> bytes:
    # A gateway that changes the letter case has a finding for that.
    nonce = exchange.nonce.encode()
    return body.replace(nonce, b"").replace(nonce.upper(), b"")


def said(case: Case, exchange: Exchange, client: Answer) -> AiResponse:
    """What the upstream really answered, which is all that the client is owed."""
    call = exchange.calls[-1]
    answer = call.said or case.answer
    if case.script.crowd > 1:
        answer = json.decode(json.encode(answer).replace(CALLER.encode(), exchange.nonce.encode()), type=AiResponse)
    if call.json_in_call and isinstance(received := client.meaning(), AiResponse):
        heard = _text(received)
        if same_json(parsed(heard), parsed(_text(answer))):
            thoughts = [block for block in answer.content if type(block) is not Text]
            answer = replace(answer, content=[*thoughts, Text(heard)])
    return answer


def _text(answer: AiResponse) -> str:
    return "".join(block.text for block in answer.content if type(block) is Text)


def _replaced(body: bytes, stand_ins: Mapping[str, str]) -> bytes:
    if not stand_ins:
        return body
    # Some JSON writers escape every slash.
    spellings = {
        spelling.encode(): authored.encode()
        for used, authored in stand_ins.items()
        for spelling in (used, used.replace("/", "\\/"))
    }
    return re.sub(b"|".join(map(re.escape, spellings)), lambda found: spellings[found[0]], body)
