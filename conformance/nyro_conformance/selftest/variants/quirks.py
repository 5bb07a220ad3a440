"""Faults that only a quirk of the upstream sets off, and that the quirk does not excuse."""

from nyro_conformance.reference.messages import Call, Gateway, HttpResponse, Send
from nyro_conformance.reference.translation import translate
from nyro_conformance.selftest.variants.editing import edited
from nyro_conformance.selftest.variants.variant import Scope, Variant
from nyro_ir.jsonio import JsonObject


def _closing_only_at_a_finish_reason(*closing_events: str) -> Gateway:
    async def gateway(call: Call, send: Send) -> HttpResponse:
        reasons: list[str | None] = []

        def note_reasons(message: JsonObject) -> None:
            chunks = [event for event in message["events"] if type(event) is dict]
            reasons.extend(choice["finish_reason"] for chunk in chunks for choice in chunk["choices"])

        def leave_open(message: JsonObject) -> None:
            if not any(reasons):
                message["events"] = [event for event in message["events"] if event["type"] not in closing_events]

        return await edited(upstream_response=note_reasons, response=leave_open)(call, send)

    return gateway


async def _reads_any_body_as_events(call: Call, send: Send) -> HttpResponse:
    """It finds no event in a whole body, and closes its own stream as a success."""

    async def only_events(outgoing: Call) -> HttpResponse:
        lines = (await (await send(outgoing)).read()).splitlines()
        events = [line for line in lines if line.startswith(b"data:")] or [b"data: [DONE]"]
        return HttpResponse(200, {"content-type": "text/event-stream"}, b"\n\n".join([*events, b""]))

    return await translate(call, only_events)


FAULTS = (
    Variant(
        "items-closed-only-at-a-finish-reason",
        _closing_only_at_a_finish_reason("response.output_item.done"),
        (Scope.parse("streams/done-without-finish,streams/done-after-call openai-responses:openai-chat stream"),),
        "stream.responses.item-unclosed",
        "responses-item-lifecycle",
    ),
    Variant(
        "message-ended-only-at-a-finish-reason",
        _closing_only_at_a_finish_reason("message_delta", "message_stop"),
        (Scope.parse("streams/done-before-content anthropic:openai-chat stream"),),
        "stream.ending.missing",
        "anthropic-block-lifecycle",
    ),
    Variant(
        "reads-any-body-as-events",
        _reads_any_body_as_events,
        (Scope.parse("transport/other-mode *:openai-chat stream"),),
        "response.mode.unread",
        "stream-envelope-wrong",
    ),
)
