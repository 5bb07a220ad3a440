"""Messages of OpenAI Responses that once broke a law, each cut down to its cause."""

_GRAMMAR = {"type": "grammar", "syntax": "lark", "definition": "start: /a/", "x_unknown": "zq0001qz"}
_SUMMARIES = [{"type": "summary_text", "text": "One."}, {"type": "summary_text", "text": "Two.", "x_unknown": 1}]

REQUEST_BODIES = {
    "an unknown key in a grammar": {
        "model": "m",
        "input": [{"role": "user", "content": "Hello."}],
        "tools": [{"type": "custom", "name": "patch", "format": _GRAMMAR}],
    },
}
RESPONSE_BODIES = {
    "an unknown key in a later summary": {
        "status": "completed",
        "output": [{"type": "reasoning", "id": "rs_1", "summary": _SUMMARIES}],
    },
}
