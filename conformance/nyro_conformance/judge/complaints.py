"""What a gateway's own error says, as the subject of a cause. Nothing else tells why it refused or failed."""

import re
from typing import Any

from nyro_conformance.pointers import nodes
from nyro_conformance.rules import Violation

_MESSAGE_KEYS = ("/message", "/detail", "/msg", "/error")
_QUOTED = re.compile(r"""(?<!\w)(['"`]).*?\1""")
_WORD = re.compile(r"(?<![\w./=-])[A-Za-z_]{2,24}(?:\.[A-Za-z_]{2,24})?(?=[:,;.]?(?:\s|$))")
"""It has no digit and is in no path, so it is no id, index or model name."""
_START_OF_DATA = re.compile(r"[{\n]|\bdata:")
_READ_CHARACTERS = 400
_MOST_WORDS = 8


def message_of(error: Any) -> str:
    """`error` is the parsed body or event, or else its text."""
    texts = (node for pointer, node in nodes(error) if type(node) is str and pointer.endswith(_MESSAGE_KEYS))
    return error if type(error) is str else next(texts, "")


def with_complaint(violation: Violation, error: Any) -> Violation:
    message = message_of(error)
    own_words = _START_OF_DATA.split(message[:_READ_CHARACTERS], maxsplit=1)[0]
    words = " ".join(_WORD.findall(_QUOTED.sub("", own_words))[:_MOST_WORDS])
    quoted = words if words == message.strip().removesuffix(".") else f"{words}…"
    return violation.about(words, f'{violation.rule.title}: "{quoted}"') if words else violation
