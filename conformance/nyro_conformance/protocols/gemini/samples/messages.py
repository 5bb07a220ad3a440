"""Gemini's requests and responses."""

from typing import Any

from nyro_conformance.sampling import templates as t
from nyro_conformance.sampling.templates import BOOLEAN, Template, TemplateWriter, many, text, word

_TEXT = {"text": text}
_IMAGE = {"inlineData": {"mimeType": "image/png", "data": t.image}}
_RARE_PART = (
    {"inlineData": {"mimeType": ("application/pdf", "audio/wav", "video/mp4"), "data": t.media}},
    {"fileData": {"mimeType": ("image/png", "application/pdf"), "fileUri": t.URL}},
)
_PART = t.quirky({t.UNKNOWN: word}, (_TEXT, _TEXT, _TEXT, _IMAGE, _RARE_PART))
_USER = {"role": "user", "parts": many(_PART, 1, 3)}
_OUTPUT_TEXT = {"text": text, "thoughtSignature??": t.signature}
_THOUGHT = {"text": text, "thought": True}
_CODE = [
    {"executableCode": {"language": "PYTHON", "code": word}},
    {"codeExecutionResult": {"outcome": ("OUTCOME_OK", "OUTCOME_FAILED"), "output": word}},
]
_PREAMBLE: Template = ([], [], [_THOUGHT], many(_THOUGHT), _CODE)


def _call(name: Template, identity: Template) -> Template:
    return {"functionCall": {"*": identity, "name": name, "args": t.value}, "thoughtSignature?": t.signature}


def _round(calls: list[tuple[str, str]]) -> Template:
    response = (lambda writer: {writer.write(("output", "error", "result")): writer.text()}, t.value)

    def turns(with_ids: bool) -> Template:
        named = [(name, {"id": call_id} if with_ids else {}) for call_id, name in calls]
        results = [{"functionResponse": {"*": key, "name": name, "response": response}} for name, key in named]
        calling = t.joined(_PREAMBLE, many(_OUTPUT_TEXT, 0, 1), [_call(*call) for call in named])
        return [{"role": "model", "parts": calling}, {"role": "user", "parts": results}]

    return turns(False), turns(True)


def _schema(writer: TemplateWriter) -> Template:
    spell = writer.dice.pick((str.upper, str.lower))
    kinds: tuple[dict[str, Any], ...] = (
        {"type": spell("string"), "description": writer.word()},
        {"type": spell("string"), "enum": [writer.word()], "nullable": True},
        {"type": spell("array"), "items": {"type": spell("integer")}, "minItems": writer.dice.pick((1, "1"))},
    )
    properties = {writer.values.key() or "blank": kind for kind in writer.dice.sample(kinds, 2)}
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
_ASSISTANT_TURN = [{"role": "model", "parts": t.joined(_PREAMBLE, many(_OUTPUT_TEXT))}, _USER]
_FIRST = t.quirky({"parts": many(_TEXT)}, _USER)

PATH = t.prefixed("/v1beta/models/gemini-x", (":generateContent", ":streamGenerateContent?alt=sse"))
REQUEST = {
    "contents": t.joined([_FIRST], t.runs((_ASSISTANT_TURN, t.called(_round), t.called(_round)), 0, 2)),
    "systemInstruction?": {"parts": many(_TEXT), "role?": "user"},
    "*tools": ({}, _TOOLS, _TOOLS),
    "*settings": ({}, {"generationConfig": _SETTINGS}, {"generationConfig": _SETTINGS}),
    "safetySettings?": many({"category": "HARM_CATEGORY_HARASSMENT", "threshold": ("BLOCK_NONE", "OFF")}, 0, 1),
    "model??": "models/gemini-x",
    "cachedContent??": t.prefixed("cachedContents/"),
    "labels??": lambda writer: {"team": writer.word()},
    "modelArmorConfig??": {"promptTemplateName": word},
    "serviceTier??": "flex",
    "store??": BOOLEAN,
    "continuationToken??": t.signature,
    "outputConfig??": {},
    "*sdk": t.quirky(({"httpOptions": {"timeout": 5}}, {"abortSignal": {}}, {"automaticFunctionCalling": {}}), {}),
}


def _usage(writer: TemplateWriter) -> Template:
    prompt, cached, visible = many(t.COUNT, 3, 3)(writer)
    counts = {"promptTokenCount": prompt + cached, "candidatesTokenCount": visible}
    for key in writer.dice.sample(("thoughtsTokenCount", "toolUsePromptTokenCount"), writer.dice.below(3)):
        counts[key] = writer.write(t.COUNT)
    return writer.write(counts | {"totalTokenCount": sum(counts.values()), "cachedContentTokenCount?": cached})


_CALLS = many(_call(t.TOOL_NAME, ({}, {"id": t.prefixed("call_")})), 1, 3)
_CANDIDATE = (
    {
        "content": {"role": "model", "parts": t.joined(_PREAMBLE, many(_OUTPUT_TEXT), ([], [], [], [_IMAGE]))},
        "finishReason": t.quirky(t.UNKNOWN, ("STOP", "STOP", "MAX_TOKENS", "SAFETY", "RECITATION", "OTHER")),
        "citationMetadata??": {"citationSources": many({"startIndex": 0, "endIndex": 1, "uri": t.URL})},
    },
    {
        "content": {"role": "model", "parts": t.joined(_PREAMBLE, many(_OUTPUT_TEXT, 0, 1), _CALLS)},
        "finishReason": "STOP",
    },
)

RESPONSE = {
    "candidates": t.quirky([{"*": _CANDIDATE, "index": number} for number in (0, 1)], [{"*": _CANDIDATE, "index?": 0}]),
    "usageMetadata": _usage,
    "modelVersion": word,
    "responseId": word,
    "promptFeedback??": {"safetyRatings": []},
    "modelStatus??": {"message": word},
}
