"""What the vendor says to a token count, a request for its models, or a WebSocket upgrade."""

from collections.abc import Sequence

from nyro_conformance.corpus.case import Case
from nyro_conformance.exchange import CallKind, Reply, Request
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.protocols.side_calls import Called, model_asked_about
from nyro_ir.jsonio import JsonObject, dumps
from nyro_ir.protocol import Protocol

_BYTES_PER_TOKEN = 4


def side_reply(called: Called, request: Request, case: Case | None, models: Sequence[str] = ()) -> Reply:
    """`case` is that of the check that caused the call, if that is known. `models` are listed beside the default."""
    endpoints = spec_of(called.protocol).endpoints
    if called.kind == CallKind.COUNT:
        assert endpoints.token_count is not None
        return _json(endpoints.token_count.response(_tokens(request, case)))
    if called.kind == CallKind.MODELS:
        assert endpoints.model_list is not None
        if model := model_asked_about(request.path):
            return _json(endpoints.model_list.entry(model))
        return _json(endpoints.model_list.response(list(dict.fromkeys([endpoints.default_model, *models]))))
    assert endpoints.websocket is not None
    return _json({"error": {"message": "The scripted upstream has no WebSocket."}}, endpoints.websocket.fallback_status)


def wrong_vendor_reply(called: Called, upstream: Protocol) -> Reply | None:
    """One port serves all vendors, but a count that is passed on untranslated would find no route at the real host."""
    vendor = spec_of(upstream).endpoints.vendor
    if called.kind != CallKind.COUNT or spec_of(called.protocol).endpoints.vendor == vendor:
        return None
    return _json({"error": {"message": f"{vendor} has no such route."}}, 404)


def _tokens(request: Request, case: Case | None) -> int:
    """A gateway may count before it asks, and then report either number. So they agree."""
    if case is not None and case.answer.usage is not None and case.answer.usage.input_tokens:
        return case.answer.usage.input_tokens
    return 1 + len(request.body) // _BYTES_PER_TOKEN


def _json(body: JsonObject, status: int = 200) -> Reply:
    return Reply(status, {"content-type": "application/json"}, dumps(body))
