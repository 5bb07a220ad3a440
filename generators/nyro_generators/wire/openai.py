"""What Chat and Responses have in common."""

from nyro_generators.wire.templates import BOOLEAN, SHARE, URL, media, prefixed, schema, text, word

SETTINGS = {
    "temperature?": (*SHARE, 1.7, 2),
    "top_p?": SHARE,
    "parallel_tool_calls?": BOOLEAN,
    "top_logprobs?": (2, 0),
    "prompt_cache_retention?": ("24h", "in_memory"),
    "metadata?": lambda scribe: {"team": scribe.word()},
    "prompt_cache_key?": word,
    "safety_identifier?": word,
    "service_tier?": ("auto", "flex", "priority"),
    "store?": BOOLEAN,
    "user?": word,
    "moderation??": lambda scribe: {"model": scribe.word()},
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
