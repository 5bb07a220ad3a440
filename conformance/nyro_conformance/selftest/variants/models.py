"""Gateways in front of a named model: those that respect it, and those that do not know it."""

from nyro_conformance.reference.messages import Call, Gateway, HttpResponse, Send
from nyro_conformance.reference.translation import refusal, translate
from nyro_conformance.selftest.variants.editing import edited
from nyro_conformance.selftest.variants.variant import Scope, Variant
from nyro_ir import AiErrorKind, EncodeOptions
from nyro_ir.jsonio import JsonObject

_SAMPLING = "settings/all-controls,settings/temperature-*,settings/stop-sequences,settings/negative-penalties"
_THINKING = "reasoning/off,reasoning/effort-*,reasoning/*budget,reasoning/adaptive,reasoning/gemini-dynamic"
_CASES = f"{_SAMPLING},{_THINKING}"


async def _fits_to_model(call: Call, send: Send) -> HttpResponse:
    """On a same-protocol route too."""
    return await translate(call, send, EncodeOptions(repair=True))


async def _ignores_model(call: Call, send: Send) -> HttpResponse:
    return await translate(call, send, EncodeOptions(fit_to_model=False))


async def _refuses_temperature(call: Call, send: Send) -> HttpResponse:
    return refusal(call.protocol, AiErrorKind.INVALID_REQUEST, "This model does not support 'temperature'.", 400)


async def _refuses_media(call: Call, send: Send) -> HttpResponse:
    return refusal(call.protocol, AiErrorKind.INVALID_REQUEST, "Only text can be converted.", 400)


def _spell_out_effort(request: JsonObject) -> None:
    request["body"]["reasoning_effort"] = "medium"


def _drop_prefill(request: JsonObject) -> None:
    request["body"]["messages"].pop()


def _follow_prefill(request: JsonObject) -> None:
    request["body"]["messages"].append({"role": "user", "content": "Continue."})


def _variant(name: str, gateway: Gateway, model: str, on: str, rule: str | None = None) -> Variant:
    return Variant(name, gateway, (Scope.parse(f"{on} json"),), rule, model=model)


def _respecting(model: str, routes: str) -> Variant:
    return _variant(f"fitted-to-{model}", _fits_to_model, model, f"{_CASES} {routes}")


def variants() -> list[Variant]:
    zero, hello = "settings/temperature-zero *:openai-chat", "text/hello *:openai-chat"
    prefill, thinking = "text/prefill *:anthropic", "api.model.thinking"
    return [
        _respecting("gpt-4.1", "*:openai-*"),
        _respecting("gpt-5-mini", "*:openai-*"),
        _respecting("gpt-5.2", "*:openai-*"),
        _respecting("claude-sonnet-4-5", "*:anthropic"),
        _respecting("claude-opus-5-5", "*:anthropic"),
        _respecting("gemini-2.5-pro", "*:gemini"),
        _respecting("gemini-3.1-pro-preview", "*:gemini"),
        _variant("refused-settings-forwarded", _ignores_model, "gpt-5-mini", f"{_SAMPLING} *:openai-*"),
        _variant("refused-setting-declined", _refuses_temperature, "gpt-5-mini", zero),
        _variant("default-effort-spelt-out", edited(request=_spell_out_effort), "gpt-5-mini", hello),
        _variant("refused-prefill-dropped", edited(request=_drop_prefill), "claude-opus-4-8", prefill),
        _variant("refused-prefill-followed", edited(request=_follow_prefill), "claude-opus-4-8", prefill),
        _variant("image-link-declined", _refuses_media, "gpt-4.1", "media/image-url anthropic:openai-chat"),
        _variant("taken-image-declined", _refuses_media, "gpt-4.1", "media/png anthropic:openai-*", "gateway.refused"),
        _variant("taken-setting-declined", _refuses_temperature, "gpt-4.1", zero, "gateway.refused"),
        _variant(
            "budget-for-any-model", _ignores_model, "claude-opus-4-8", "reasoning/effort-high *:anthropic", thinking
        ),
        _variant("no-effort-for-any-model", _ignores_model, "gpt-5-mini", "reasoning/off gemini:openai-*", thinking),
    ]
