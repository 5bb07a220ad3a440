"""The plainest of questions, which tells a route that a gateway lacks from one that it gets wrong."""

from nyro_conformance.corpus.case import Check
from nyro_conformance.corpus.generation import small_talk
from nyro_conformance.exchange import Exchange, Failure, Reply
from nyro_conformance.judge.answers import read_answer
from nyro_conformance.routes import Mode, Route
from nyro_ir import AiResponse
from nyro_ir.content import Text
from nyro_ir.protocol import Protocol

_QUOTED = 200


def probe_check(route: Route, mode: Mode = Mode.JSON) -> Check:
    return Check(small_talk(), route, mode)


def obstacle(route: Route, exchange: Exchange) -> str | None:
    """Why the gateway does not serve this route, if it does not."""
    reply = exchange.reply
    if not exchange.calls:
        said = " ".join(reply.body[: _QUOTED * 4].decode("utf-8", "replace").split())[:_QUOTED]
        answer = f"answered {reply.status} {said}".strip() if reply.status else f"gave no answer ({reply.failure})"
        return f"never reached the upstream; the gateway {answer}"
    if (reached := exchange.calls[-1].protocol) != route.upstream:
        return f"reached the upstream as {reached}"
    if not _has_text(route.client, reply) and not route.is_native and _has_text(route.upstream, reply):
        return "the answer came back untranslated"
    return None


def is_silent(exchange: Exchange) -> bool:
    return exchange.reply.failure in (Failure.TIMED_OUT, Failure.UNREACHABLE, Failure.ABORTED)


def _has_text(protocol: Protocol, reply: Reply) -> bool:
    answer = read_answer(protocol, reply).meaning()
    return isinstance(answer, AiResponse) and any(type(block) is Text and block.text for block in answer.content)
