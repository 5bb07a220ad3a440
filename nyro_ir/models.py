"""What some models refuse, and their defaults: the data of `models.toml`, looked up by a model's name.

In a checkout that file is a link to `golden/models.toml`. A wheel has its content.
"""

import re
import tomllib
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

import msgspec

from nyro_ir.protocol import Protocol

Form = Literal[
    "temperature",
    "top_p",
    "top_k",
    "temperature-with-top_p",
    "presence_penalty",
    "frequency_penalty",
    "stop",
    "logprobs",
    "top_logprobs",
    "logit_bias",
    "thinking",
    "thinking-off",
    "adaptive",
    "budget",
    "effort",
    "tools",
    "forced-tool",
    "prefill",
]
"""Something in a request that only some models take."""
Effort = Literal["minimal", "low", "medium", "high", "xhigh", "max"]

_MAX_NAME = 2048
_PREFIX = re.compile(r".*[/:](?=[a-z])(?:[a-z-]+\.)*|(?:[a-z-]+\.)*")
"""As in `openai/`, `models/`, `openai:` and Bedrock's `us.anthropic.`."""
_SUFFIX = re.compile(r"(-preview|-latest|[-@]\d{8}|-\d{4}-\d\d-\d\d|-\d\d-\d\d|-\d\d-\d{4}|-00\d|-v\d(:\d)?)$")
_DOTTED_VERSION = re.compile(r"^(claude-[a-z]+-\d)\.")


class Model(msgspec.Struct, frozen=True, kw_only=True):
    """Each form that is refused has the source that says so."""

    name: str = ""
    """Empty if the table does not know the model."""
    refuses: dict[Form, str] = {}
    refuses_while_thinking: dict[Form, str] = {}
    may_refuse: dict[Form, str] = {}
    """The sources are silent, or disagree."""
    renamed_keys: dict[str, str] = {}
    efforts: tuple[Effort, ...] = ()
    """Those that it takes, from the least. Empty if they are not known."""
    budgets: tuple[int, int] | None = None
    max_tokens: int | None = None
    """The largest token limit that it takes."""
    default_effort: Effort | None = None
    default_top_p: float | None = None
    thinks_by_default: bool = False
    takes_images: bool = False


UNKNOWN_MODEL = Model()


class Entry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    protocols: tuple[Protocol, ...]
    models: tuple[str, ...]
    source: str
    refuses: tuple[Form, ...] = ()
    refuses_while_thinking: tuple[Form, ...] = ()
    may_refuse: tuple[Form, ...] = ()
    renamed_keys: dict[str, str] = {}
    efforts: tuple[Effort, ...] = ()
    budgets: tuple[int, int] | None = None
    max_tokens: int | None = None
    default_effort: Effort | None = None
    default_top_p: float | None = None
    thinks_by_default: bool = False
    takes_images: bool = False


@cache
def entries() -> list[Entry]:
    table = tomllib.loads(Path(__file__).with_name("models.toml").read_text("utf-8"))
    return msgspec.convert(table["facts"], list[Entry])


def find_model(protocol: Protocol, name: str | None) -> Model:
    """A model has its facts only in its vendor's protocols: a host that serves it in another has rules of its own."""
    if not name or len(name) > _MAX_NAME:
        return UNKNOWN_MODEL
    return _find_model(protocol, name)


@lru_cache(maxsize=256)
def _find_model(protocol: Protocol, name: str) -> Model:
    name = plain_name(name)
    facts: dict[str, Any] = {}
    for entry in entries():
        if protocol in entry.protocols and any(fnmatchcase(name, glob) for glob in entry.models):
            facts["name"] = name
            _add(facts, entry)
    return Model(**facts)


def _add(facts: dict[str, Any], entry: Entry) -> None:
    for field in ("refuses", "refuses_while_thinking", "may_refuse"):
        facts.setdefault(field, {}).update(dict.fromkeys(getattr(entry, field), entry.source))
    defaults = ("default_effort", "default_top_p", "thinks_by_default")
    for field in ("renamed_keys", "efforts", "budgets", "max_tokens", "takes_images", *defaults):
        if value := getattr(entry, field):
            facts[field] = value


def plain_name(name: str) -> str:
    """Without a provider's prefix, or a suffix for the date or the revision."""
    name = _PREFIX.sub("", name.lower(), count=1)
    while suffix := _SUFFIX.search(name):
        name = name[: suffix.start()]
    return _DOTTED_VERSION.sub(r"\1-", name)
