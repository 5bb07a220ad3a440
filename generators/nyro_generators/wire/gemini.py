"""Gemini's requests and answers."""

from typing import Any

from nyro_generators.wire import templates as t
from nyro_generators.wire.templates import BOOLEAN, Scribe, Template, many, text, word

_TEXT = {"text": text}
_IMAGE = {"inlineData": {"mimeType": "image/png", "data": t.image}}
_RARE_PART = (
    {"inlineData": {"mimeType": ("application/pdf", "audio/wav", "video/mp4"), "data": t.media}},
    {"fileData": {"mimeType": ("image/png", "application/pdf"), "fileUri": t.URL}},
)
_PART = t.quirky({t.UNKNOWN: word}, (_TEXT, _TEXT, _TEXT, _IMAGE, _RARE_PART))
_USER = {"role": "user", "parts": many(_PART, 1, 3)}
_SAID = {"text": text, "thoughtSignature??": t.signature}
_THOUGHT = {"text": text, "thought": True}
_CODE = [
    {"executableCode": {"language": "PYTHON", "code": word}},
    {"codeExecutionResult": {"outcome": ("OUTCOME_OK", "OUTCOME_FAILED"), "output": word}},
]
_BEFORE: Template = ([], [], [_THOUGHT], many(_THOUGHT), _CODE)


def _call(name: Template, identity: Template) -> Template:
    return {"functionCall": {"*": identity, "name": name, "args": t.value}, "thoughtSignature?": t.signature}


def _round(calls: list[tuple[str, str]]) -> Template:
    response = (lambda scribe: {scribe.write(("output", "error", "result")): scribe.text()}, t.value)

    def turns(with_ids: bool) -> Template:
        named = [(name, {"id": call_id} if with_ids else {}) for call_id, name in calls]
        results = [{"functionResponse": {"*": key, "name": name, "response": response}} for name, key in named]
        asking = t.joined(_BEFORE, many(_SAID, 0, 1), [_call(*call) for call in named])
        return [{"role": "model", "parts": asking}, {"role": "user", "parts": results}]

    return turns(False), turns(True)


def _schema(scribe: Scribe) -> Template:
    spell = scribe.dice.pick((str.upper, str.lower))
    kinds: tuple[dict[str, Any], ...] = (
        {"type": spell("string"), "description": scribe.word()},
        {"type": spell("string"), "enum": [scribe.word()], "nullable": True},
        {"type": spell("array"), "items": {"type": spell("integer")}, "minItems": scribe.dice.pick((1, "1"))},
    )
    properties = {scribe.palette.key() or "blank": kind for kind in scribe.dice.sample(kinds, 2)}
    return {"type": spell("object"), "properties": properties}


def _declaration(name: str) -> Template:
    return {"name": name, "description?": text, "*": ({"parametersJsonSchema": t.schema}, {"parameters": _schema}, {})}


_DECLARED = {"functionDeclarations": t.declared(_declaration)}
_CALLING = ({"mode": ("AUTO", "ANY", "NONE", "VALIDATED")}, {"mode": "ANY", "allowedFunctionNames": many(t.TOOL_NAME)})
_TOOLS = {
    "tools": t.quirky(
        _DECLARED, ([_DECLARED], [_DECLARED], [_DECLARED, ({"googleSearch": {}}, {"codeExecution": {}})])
    ),
    "toolConfig?": {"functionCallingConfig": t.quirky({"mode": "any"}, _CALLING)},
}
_JSON = {"responseMimeType": "application/json"}
_SETTINGS = {
    "temperature?": (*t.SHARE, 1.7),
    "topP?": t.SHARE,
    "topK?": (40, 40.0),
    "maxOutputTokens?": t.quirky("300", t.LIMIT),
    "stopSequences?": many(text, 0, 5),
    "presencePenalty?": t.PENALTY,
    "frequencyPenalty?": t.PENALTY,
    "seed?": (7, 0, -1),
    "candidateCount?": (1, 2),
    "responseLogprobs?": BOOLEAN,
    "logprobs?": 3,
    "*format?": (_JSON, _JSON | {"responseSchema": _schema}, _JSON | {"responseJsonSchema": t.schema}),
    "responseModalities?": (["TEXT"], ["TEXT", "IMAGE"]),
    "thinkingConfig?": {
        "*": ({"thinkingBudget": (2048, 0, -1, 128)}, {"thinkingLevel": ("LOW", "high", "MINIMAL")}, {}),
        "includeThoughts?": BOOLEAN,
    },
    "imageConfig??": {"aspectRatio": word},
    "routingConfig??": {"manualMode": {"modelName": word}},
    "modelConfig??": {"featureSelectionPreference": "BALANCED"},
    "mediaResolution??": "MEDIA_RESOLUTION_LOW",
    "speechConfig??": {"languageCode": word},
    "audioTimestamp??": BOOLEAN,
    "enableEnhancedCivicAnswers??": BOOLEAN,
    "audioTranscriptionConfig??": {},
}
_REPLY = [{"role": "model", "parts": t.joined(_BEFORE, many(_SAID))}, _USER]
_FIRST = t.quirky({"parts": many(_TEXT)}, _USER)

PATH = t.prefixed("/v1beta/models/gemini-x", (":generateContent", ":streamGenerateContent?alt=sse"))
REQUEST = {
    "contents": t.joined([_FIRST], t.runs((_REPLY, t.called(_round), t.called(_round)), 0, 2)),
    "systemInstruction?": {"parts": many(_TEXT), "role?": "user"},
    "*tools": ({}, _TOOLS, _TOOLS),
    "*settings": ({}, {"generationConfig": _SETTINGS}, {"generationConfig": _SETTINGS}),
    "safetySettings?": many({"category": "HARM_CATEGORY_HARASSMENT", "threshold": ("BLOCK_NONE", "OFF")}, 0, 1),
    "model??": "models/gemini-x",
    "cachedContent??": t.prefixed("cachedContents/"),
    "labels??": lambda scribe: {"team": scribe.word()},
    "modelArmorConfig??": {"promptTemplateName": word},
    "serviceTier??": "flex",
    "store??": BOOLEAN,
    "continuationToken??": t.signature,
    "outputConfig??": {},
    "*sdk": t.quirky(({"httpOptions": {"timeout": 5}}, {"abortSignal": {}}, {"automaticFunctionCalling": {}}), {}),
}


def _usage(scribe: Scribe) -> Template:
    prompt, cached, visible = many(t.COUNT, 3, 3)(scribe)
    counts = {"promptTokenCount": prompt + cached, "candidatesTokenCount": visible}
    for key in scribe.dice.sample(("thoughtsTokenCount", "toolUsePromptTokenCount"), scribe.dice.below(3)):
        counts[key] = scribe.write(t.COUNT)
    return scribe.write(counts | {"totalTokenCount": sum(counts.values()), "cachedContentTokenCount?": cached})


_CALLS = many(_call(t.TOOL_NAME, ({}, {"id": t.prefixed("call_")})), 1, 3)
_CANDIDATE = (
    {
        "content": {"role": "model", "parts": t.joined(_BEFORE, many(_SAID), ([], [], [], [_IMAGE]))},
        "finishReason": t.quirky(t.UNKNOWN, ("STOP", "STOP", "MAX_TOKENS", "SAFETY", "RECITATION", "OTHER")),
        "citationMetadata??": {"citationSources": many({"startIndex": 0, "endIndex": 1, "uri": t.URL})},
    },
    {"content": {"role": "model", "parts": t.joined(_BEFORE, many(_SAID, 0, 1), _CALLS)}, "finishReason": "STOP"},
)

ANSWER = {
    "candidates": t.quirky([{"*": _CANDIDATE, "index": number} for number in (0, 1)], [{"*": _CANDIDATE, "index?": 0}]),
    "usageMetadata": _usage,
    "modelVersion": word,
    "responseId": word,
    "promptFeedback??": {"safetyRatings": []},
    "modelStatus??": {"message": word},
}
