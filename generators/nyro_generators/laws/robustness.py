"""Whatever comes in, nothing unforeseen is raised."""

from contextlib import suppress
from functools import cache

import nyro_ir as ir
from nyro_conformance.corpus.case import Case, Check, Golden
from nyro_conformance.corpus.generation import in_memory
from nyro_conformance.exchange import Exchange, Reply, Request, UpstreamCall
from nyro_conformance.judge.verdict import judge
from nyro_conformance.routes import Mode, Route
from nyro_generators.sketch import Call, Round, Sketch, answer_of, request_of
from nyro_generators.wire.garbage import Garbage
from nyro_ir import Protocol
from nyro_ir.framing import sse

_PATH = "/v1beta/models/m:generateContent"
_TYPES = {Mode.JSON: "application/json", Mode.STREAM: "text/event-stream"}


def codecs_raise_only_their_own_errors(garbage: Garbage) -> None:
    """Each decoder, and each encoder after it, gives a result or a `NyroError`."""
    protocol, data = garbage
    with suppress(ir.NyroError):
        sse.parse(data)
    for target in Protocol:
        with suppress(ir.NyroError):
            _finish(ir.convert_request(protocol, target, data, path=_PATH))
        with suppress(ir.NyroError):
            _finish(ir.convert_response(protocol, target, data))
        with suppress(ir.NyroError):
            _finish(ir.encode_error(target, ir.decode_error(protocol, 400, data)))
        with suppress(ir.NyroError):
            ir.fold(ir.decode_stream(target, ir.convert_stream(protocol, target, [data])))


def the_judge_never_crashes(garbage: Garbage) -> None:
    """The judge gives a verdict whatever a gateway sends to the upstream and to the client."""
    protocol, data = garbage
    golden, other = _golden(), list(Protocol)[len(data) % len(Protocol)]
    for route, mode, status in (
        (Route(other, protocol), Mode.JSON, 200),
        (Route(protocol, other), Mode.STREAM if b"data:" in data else Mode.JSON, 200),
        (Route(protocol, other), Mode.JSON, 400),
    ):
        headers = {"content-type": _TYPES[mode]}
        played = golden.files[f"{route.upstream}.response.{'sse' if mode == Mode.STREAM else 'json'}"]
        call = UpstreamCall(route.upstream, Request(_PATH, {}, data), Reply(200, headers, played))
        asked = Request(_PATH, {}, golden.files[f"{route.client}.request.json"])
        judge(Check(golden, route, mode), Exchange(asked, Reply(status, headers, data), [call]))


def _finish(wire: ir.WireRequest | ir.WireResponse) -> object:
    """Both are worked out only when they are asked for."""
    return wire.content, wire.losses


@cache
def _golden() -> Golden:
    sketch = Sketch(["Be brief."], images=[7], rounds=[Round("Looking.", [Call()])], texts=["Again."], calls=[Call()])
    return in_memory("garbage", Case("Has one of everything.", request_of(sketch), answer_of(sketch)))
