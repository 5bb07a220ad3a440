"""Whatever comes in, nothing unforeseen is raised."""

from contextlib import suppress
from functools import cache

import nyro_ir as ir
from nyro_conformance.corpus.case import Case, Check, Golden
from nyro_conformance.corpus.generation import in_memory
from nyro_conformance.corpus.wire_names import stream_file
from nyro_conformance.exchange import Exchange, Reply, Request, UpstreamCall
from nyro_conformance.judge.verdict import judge
from nyro_conformance.routes import Mode, Route
from nyro_conformance.sampling.sketch import Call, Round, Sketch, request_of, response_of
from nyro_generators.laws.reading import read_frames
from nyro_generators.registry import plain_path, sampled_protocols, usual_framing
from nyro_generators.wire.garbage import Garbage
from nyro_ir import Protocol


def codecs_raise_only_their_own_errors(garbage: Garbage) -> None:
    """Each decoder, and each encoder after it, gives a result or a `NyroError`."""
    protocol, data = garbage
    with suppress(ir.NyroError):
        read_frames(protocol, [data])
    for target in sampled_protocols():
        with suppress(ir.NyroError):
            _finish(ir.convert_request(protocol, target, data, path=plain_path(protocol)))
        with suppress(ir.NyroError):
            _finish(ir.convert_response(protocol, target, data))
        with suppress(ir.NyroError):
            _finish(ir.encode_error(target, ir.decode_error(protocol, 400, data)))
        with suppress(ir.NyroError):
            ir.fold(ir.decode_stream(target, ir.convert_stream(protocol, target, [data])))


def the_judge_never_crashes(garbage: Garbage) -> None:
    """The judge gives a verdict whatever a gateway sends to the upstream and to the client."""
    protocol, data = garbage
    protocols = sampled_protocols()
    golden = _golden(tuple(protocols))
    # The other side of the route varies with the example, since all of them would take too long.
    other = protocols[len(data) % len(protocols)]
    for route, mode, status in (
        (Route(other, protocol), Mode.JSON, 200),
        (Route(protocol, other), Mode.JSON, 200),
        (Route(protocol, other), Mode.STREAM, 200),
        (Route(protocol, other), Mode.JSON, 400),
    ):
        played = golden.files[stream_file(route.upstream) if mode == Mode.STREAM else f"{route.upstream}.response.json"]
        upstream_response = Reply(200, _headers(route.upstream, mode), played)
        call = UpstreamCall(route.upstream, Request(plain_path(route.upstream), {}, data), upstream_response)
        request = Request(plain_path(route.client), {}, golden.files[f"{route.client}.request.json"])
        response = Reply(status, _headers(route.client, mode), data)
        judge(Check(golden, route, mode), Exchange(request, response, [call]))


def _headers(protocol: Protocol, mode: Mode) -> dict[str, str]:
    return {"content-type": usual_framing(protocol).content_type if mode == Mode.STREAM else "application/json"}


def _finish(wire: ir.WireRequest | ir.WireResponse) -> object:
    """Both are worked out only when they are asked for."""
    return wire.content, wire.losses


@cache
def _golden(protocols: tuple[Protocol, ...]) -> Golden:
    sketch = Sketch(["Be brief."], images=[7], rounds=[Round("Looking.", [Call()])], texts=["Again."], calls=[Call()])
    case = Case("Has one of everything.", request_of(sketch), response_of(sketch))
    case.clients = case.upstreams = list(protocols)
    return in_memory("garbage", case)
