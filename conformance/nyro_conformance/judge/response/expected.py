"""What the client is owed: what the upstream really said, as far as the client asked for it."""

from msgspec import json
from msgspec.structs import replace

from nyro_conformance.corpus.case import CALLER, Case
from nyro_conformance.exchange import Exchange, Request
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.judge.response.usage import read_counts
from nyro_conformance.pointers import dig, same_json
from nyro_conformance.transcript import parsed
from nyro_ir import AiResponse, Text, Usage
from nyro_ir.protocol import CHAT


def expected_response(case: Case, exchange: Exchange, upstream: ParsedResponse, client: ParsedResponse) -> AiResponse:
    call = exchange.calls[-1]
    answer = call.said or case.answer
    if case.script.crowd > 1:
        answer = json.decode(json.encode(answer).replace(CALLER.encode(), exchange.nonce.encode()), type=AiResponse)
    if call.json_in_call and isinstance(received := client.meaning(), AiResponse):
        heard = _text(received)
        if same_json(parsed(heard), parsed(_text(answer))):
            thoughts = [block for block in answer.content if type(block) is not Text]
            answer = replace(answer, content=[*thoughts, Text(heard)])
    return _without_unasked_usage(answer, exchange.request, upstream, client)


def _text(answer: AiResponse) -> str:
    return "".join(block.text for block in answer.content if type(block) is Text)


def _without_unasked_usage(
    answer: AiResponse, request: Request, upstream: ParsedResponse, client: ParsedResponse
) -> AiResponse:
    """A Chat stream owes its token counts only to a client that asks. Those that it does give must be right."""
    if client.protocol != CHAT or client.events is None or dig(parsed(request.body), "stream_options", "include_usage"):
        return answer
    if any(read_counts(client).values()) and read_counts(upstream):
        return answer
    upstream.payloads = [one | {"usage": None} if dig(one, "usage") else one for one in upstream.payloads]
    return replace(answer, usage=Usage())
