"""What the client is owed: what the upstream really said, which may differ from the case."""

from msgspec import json
from msgspec.structs import replace

from nyro_conformance.corpus.case import CALLER, Case
from nyro_conformance.exchange import Exchange
from nyro_conformance.framing import parsed
from nyro_conformance.judge.carry import Leg
from nyro_conformance.judge.normalisations import JSON_TEXT
from nyro_conformance.judge.response.reading import ParsedResponse
from nyro_conformance.pointers import same_json
from nyro_ir import AiResponse, Text


def expected_response(case: Case, exchange: Exchange, client: ParsedResponse, leg: Leg) -> AiResponse:
    call = exchange.calls[-1]
    expected = call.said or case.answer
    if case.script.crowd > 1:
        addressed = json.encode(expected).replace(CALLER.encode(), exchange.nonce.encode())
        expected = json.decode(addressed, type=AiResponse)
    if call.json_in_call and isinstance(received := client.meaning(), AiResponse):
        return _in_received_spelling(expected, _text(received), leg)
    return expected


def _in_received_spelling(expected: AiResponse, received_text: str, leg: Leg) -> AiResponse:
    """JSON that left the upstream as the arguments of a call has no spacing to keep, so only its value counts."""
    if not same_json(parsed(received_text), parsed(_text(expected))):
        return expected
    leg.tolerates(JSON_TEXT, received_text != _text(expected))
    others = [block for block in expected.content if type(block) is not Text]
    return replace(expected, content=[*others, Text(received_text)])


def _text(response: AiResponse) -> str:
    return "".join(block.text for block in response.content if type(block) is Text)
