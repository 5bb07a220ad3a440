"""Harmless rewrites, each undone here before anything is compared."""

from binascii import a2b_base64
from collections.abc import Hashable, Iterator
from ctypes import c_float
from typing import Any

from nyro_conformance.corpus.case import MEDIA_URL
from nyro_conformance.framing import parsed
from nyro_conformance.judge.pairing import json_key
from nyro_conformance.judge.texts import joins
from nyro_conformance.location import served_media
from nyro_conformance.pointers import dig, same_json
from nyro_conformance.protocols.shared.carry import carry_table
from nyro_conformance.rules import Feature, Harm, RuleSet, Side, Tolerance
from nyro_ir.content import Source
from nyro_ir.jsonio import fold_key

RULES = RuleSet(Side.REQUEST, Feature.MESSAGE, Harm.MEANING)
"""It has no rules, only the tolerances that the carry table names. They serve both legs."""


def _from_carry_table(section: str, name: str) -> Tolerance:
    return RULES.tolerance(name, carry_table()[section][name])


NEW_IDS = _from_carry_table("normalisations", "ids")
LABELS = _from_carry_table("normalisations", "labels")
DEFAULTS = _from_carry_table("normalisations", "defaults")
SPELLING = _from_carry_table("normalisations", "spelling")
JOINING = _from_carry_table("normalisations", "joining")
RESULT_WRAPPING = _from_carry_table("normalisations", "result-wrapping")
JSON_TEXT = _from_carry_table("normalisations", "json-text")
MEDIA_IDENTITY = _from_carry_table("normalisations", "media-identity")
SINGLE_PRECISION = _from_carry_table("normalisations", "single-precision")
CARRIERS = _from_carry_table("normalisations", "carriers")
ERROR_WRAPPING = _from_carry_table("normalisations", "error-wrapping")
HOISTED = _from_carry_table("rewrites", "hoisted")
USER_MESSAGE = _from_carry_table("rewrites", "user-message")
AS_TEXT = _from_carry_table("rewrites", "text")
AS_BUDGET = _from_carry_table("rewrites", "budget")
AS_EFFORT = _from_carry_table("rewrites", "effort")
LOWERED = _from_carry_table("rewrites", "lowered")

_RESULT_KEYS = frozenset({"content", "output", "result", "response", "text", "value", "data"})
_BESIDE_RESULT = frozenset({"name", "type"})
_MAX_WRAPPERS = 4
_MEDIA_SYNONYMS = {"image/jpg": "image/jpeg", "audio/mp3": "audio/mpeg", "audio/x-wav": "audio/wav"}


def same_result(
    pieces: list[str], received: list[str], *, failed: bool = False, from_value: bool = False, as_value: bool = False
) -> bool:
    """A result's texts may be joined, and JSON in them written anew.

    It may be wrapped, as in `{"output": …}`, only if it comes `from_value` or has to arrive `as_value`.
    """
    whole, arrived = "".join(pieces), "".join(received)
    value, keys = parsed(whole), _RESULT_KEYS | {"error"} if failed else _RESULT_KEYS
    is_json = value is not None or whole.strip() == "null"
    readings = list(_unwrapped(arrived, keys, _MAX_WRAPPERS if from_value or as_value else 0))
    if from_value and not as_value and type(parsed(arrived)) is str:
        # A value that is a string has quotes when it is written out.
        readings.append(parsed(arrived))
    for reading in readings:
        if joins(reading, pieces) if type(reading) is str else is_json and same_json(reading, value):
            return True
        if type(value) is str and type(reading) is str and value == (reading if as_value else parsed(reading)):
            return True
        # Some APIs refuse an empty result, so gateways send a space or an empty object.
        if not whole and (reading in ({}, []) or (type(reading) is str and not reading.strip())):
            return True
    return False


def is_encoded_again(pieces: list[str], received: list[str]) -> bool:
    """Whether a result that is not the same would be, if it were read as JSON once more."""
    for reading in _unwrapped("".join(received), _RESULT_KEYS | {"error"}, _MAX_WRAPPERS):
        inner = parsed(reading) if type(reading) is str else None
        if type(inner) is str and same_result(pieces, [inner]):
            return True
    return False


def result_key(text: str) -> Hashable:
    """A result with every wrapper off, which is the same for nearly all that `same_result` takes."""
    inner = parsed(text)
    *_, innermost = _unwrapped(inner if type(inner) is str else text, _RESULT_KEYS | {"error"}, _MAX_WRAPPERS)
    return "".join(innermost.split()) if type(innermost) is str else json_key(innermost)


def _unwrapped(value: Any, wrappers: frozenset[str], depth: int) -> Iterator[Any]:
    """A string in quotes is left as it is, since the model would read its quotes and escapes."""
    yield value
    if type(value) is str:
        inner = parsed(value)
        if inner is not None and type(inner) is not str:
            yield from _unwrapped(inner, wrappers, depth)
    elif depth == 0:
        return
    elif type(value) is dict and len(keys := value.keys() - _BESIDE_RESULT) == 1 and keys <= wrappers:
        yield from _unwrapped(value[keys.pop()], wrappers, depth - 1)
    elif type(value) is list:
        texts = [item if type(item) is str else dig(item, "text") for item in value]
        if value and all(type(text) is str for text in texts):
            yield from _unwrapped("".join(texts), wrappers, depth - 1)


def in_single_precision(value: Any) -> Any:
    """A setting with each fraction in it as a 32-bit float would hold it. Whole numbers stay exact."""
    if type(value) is dict:
        return {key: in_single_precision(item) for key, item in value.items()}
    if type(value) is list:
        return [in_single_precision(item) for item in value]
    if type(value) is float and not value.is_integer():
        return c_float(value).value
    return value


def is_dead_link(source: Source) -> bool:
    """A gateway that downloads it gets a 404."""
    url = source.url or ""
    return url.startswith(MEDIA_URL) and url.removeprefix(MEDIA_URL) not in served_media()


def media_identity(source: Source) -> bytes | str | None:
    """Media is its bytes, in either base64 alphabet. A URL that the upstream serves is the bytes that it serves."""
    if source.text is not None:
        return source.text.encode("utf-8", "replace")
    if source.data is not None:
        text = "".join(source.data.split()).replace("-", "+").replace("_", "/").rstrip("=")
        try:
            return a2b_base64(text + "=" * (-len(text) % 4), strict_mode=True)
        except ValueError:
            return source.data
    if source.url is not None and source.url.startswith(MEDIA_URL):
        return served_media().get(source.url.removeprefix(MEDIA_URL), source.url)
    return source.url or source.file_id


def media_type(source: Source) -> str:
    """Letter case, parameters and the common synonyms do not count."""
    kind = (source.media_type or "").partition(";")[0].strip().lower()
    return _MEDIA_SYNONYMS.get(kind, kind)


def holds(received: Any, sent: Any) -> bool:
    """Whether a value arrived whole. Defaults may be spelt out beside it, and Gemini's keys be in either casing."""
    if type(sent) is dict and type(received) is dict:
        if type(sent.get("arguments")) is type(received.get("arguments")) is str:
            sent, received = (
                one | {"arguments": parsed(one["arguments"]) or one["arguments"]} for one in (sent, received)
            )
        folded = {fold_key(key): item for key, item in received.items()}
        return all(holds(received.get(key, folded.get(fold_key(key))), item) for key, item in sent.items())
    if type(sent) is list and type(received) is list:
        return len(sent) == len(received) and all(map(holds, received, sent))
    return same_json(sent, received) or (received is None and sent == [])
