"""What the samples of OpenAI's two protocols have in common."""

from nyro_conformance.protocols.facts.samples import ErrorForm, ErrorSamples
from nyro_conformance.sampling.templates import BOOLEAN, SHARE, URL, media, prefixed, schema, text, word
from nyro_ir.errors import AiErrorKind as Kind

SETTINGS = {
    "temperature?": (*SHARE, 1.7, 2),
    "top_p?": SHARE,
    "parallel_tool_calls?": BOOLEAN,
    "top_logprobs?": (2, 0),
    "prompt_cache_retention?": ("24h", "in_memory"),
    "metadata?": lambda writer: {"team": writer.word()},
    "prompt_cache_key?": word,
    "safety_identifier?": word,
    "service_tier?": ("auto", "flex", "priority"),
    "store?": BOOLEAN,
    "user?": word,
    "moderation??": lambda writer: {"model": writer.word()},
    "prompt_cache_options??": {"mode": "explicit"},
}
STREAMING = ({"stream": BOOLEAN}, {"stream": True, "stream_options": {"include_obfuscation": BOOLEAN}})
VERBOSITY = ("low", "medium", "high")
DETAIL = ("auto", "low", "high")
OUTPUT_SCHEMA = {"name": word, "schema": schema, "description?": text, "strict?": BOOLEAN}
PLAIN_FORMAT = {"type": ("text", "json_object")}
PDF = {"filename": word, "file_data": prefixed("data:application/pdf;base64,", media)}
AUDIO = {"type": "input_audio", "input_audio": {"data": media, "format": ("wav", "mp3")}}
LINK = {"url": URL, "title": word, "start_index": 0, "end_index": 1}
GRAMMAR = {"syntax": ("regex", "lark"), "definition": word}
CREATED = 1767225600


def _error(kind: Kind, status: int, name: str, code: str | None) -> ErrorForm:
    members = {"type": name, "param": None, "code": code}
    return ErrorForm(kind, status, {}, lambda message: {"error": {"message": message, **members}})


ERRORS = ErrorSamples(
    forms=(
        _error(Kind.INVALID_REQUEST, 400, "invalid_request_error", None),
        _error(Kind.AUTHENTICATION_ERROR, 401, "invalid_request_error", "invalid_api_key"),
        _error(Kind.AUTHORIZATION_ERROR, 403, "permission_error", None),
        _error(Kind.NOT_FOUND_ERROR, 404, "invalid_request_error", "not_found"),
        _error(Kind.MODEL_NOT_AVAILABLE, 404, "invalid_request_error", "model_not_found"),
        _error(Kind.RATE_LIMIT_ERROR, 429, "tokens", "rate_limit_exceeded"),
        _error(Kind.QUOTA_EXCEEDED, 429, "insufficient_quota", "insufficient_quota"),
        _error(Kind.CONTEXT_LENGTH_EXCEEDED, 400, "invalid_request_error", "context_length_exceeded"),
        _error(Kind.CONTENT_FILTERED, 400, "invalid_request_error", "content_filter"),
        _error(Kind.SERVER_ERROR, 500, "server_error", None),
        _error(Kind.SERVICE_UNAVAILABLE, 503, "server_error", "slow_down"),
        _error(Kind.TIMEOUT, 504, "server_error", "timeout"),
    ),
    blocked_prompt=None,
    merged_kinds={},
)
