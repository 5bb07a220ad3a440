"""A known-failures file as text, so that an update keeps what a person wrote."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from nyro_conformance.known.file import FORMAT
from nyro_conformance.results import KnownFailure

_HEADING = "# Bugs that do not fail a run. `run --update-known` keeps the list current.\n"
_STRING = r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*\''''
_TOKEN = re.compile(
    rf"""(?P<start>^[ \t]*\[\[[ \t]*["']?known["']?[ \t]*\]\])|(?P<comment>#[^\n]*)|{_STRING}""",
    re.MULTILINE | re.DOTALL,
)
_COMMENTS_AT_END = re.compile(r"(?:^[ \t]*#.*\n)*\Z", re.MULTILINE)
_FORMAT_LINE = re.compile(r"""^[ \t]*["']?format["']?\s*=\s*\w+""", re.MULTILINE)
_ROUTES_LINE = re.compile(r"""^[ \t]*["']?routes["']?\s*=\s*\[(?:"[^"]*"|'[^']*'|#.*|[\s,])*\]""", re.MULTILINE)
_WIDTH = 120


def split(text: str) -> list[str]:
    """The head, and then each entry with the comments just above it."""
    text = text.replace("\r\n", "\n").rstrip() + "\n"
    starts = [token.start() for token in _TOKEN.finditer(text) if token["start"]]
    blocks = [text[start:end] for start, end in zip([0, *starts], [*starts, len(text)], strict=True)]
    for index in range(len(blocks) - 1):
        above = _COMMENTS_AT_END.search(blocks[index])
        assert above is not None
        blocks[index : index + 2] = blocks[index][: above.start()], above[0] + blocks[index + 1]
    return blocks


def comments_in(text: str) -> list[str]:
    """Those at the end of a line too."""
    return [token["comment"] for token in _TOKEN.finditer(text) if token["comment"]]


def new_head(head: str, routes: Sequence[str] | None) -> str:
    """In the present format, and with these `routes` if any are given."""
    head, line = head if head.strip() else _HEADING, f"format = {FORMAT}"
    head = _FORMAT_LINE.sub(line, head, count=1) if _FORMAT_LINE.search(head) else f"{head.rstrip()}\n{line}\n"
    if not routes:
        return head
    line = f"routes = {_array(routes)}"
    if old := _ROUTES_LINE.search(head):
        return "\n".join([*comments_in(old[0]), line]).join((head[: old.start()], head[old.end() :]))
    return f"{head.rstrip()}\n# These routes worked. A run fails if one of them no longer does.\n{line}\n"


def written(failures: Iterable[KnownFailure], causes: Sequence[str] = ()) -> str:
    """Cases that fail on the same routes share an entry. `causes` are all those that fail as these do."""
    routes: dict[KnownFailure, list[str]] = defaultdict(list)
    for one in failures:
        routes[replace(one, route="*")].append(one.route)
    cases: dict[tuple[KnownFailure, tuple[str, ...]], list[str]] = defaultdict(list)
    for one, some in routes.items():
        cases[replace(one, case="*"), tuple(some)].append(one.case)
    return "\n".join(_entry(one, causes or [one.name], names, shared) for (one, shared), names in cases.items())


def _entry(failure: KnownFailure, names: Sequence[str], cases: list[str], routes: Sequence[str]) -> str:
    members = {
        "cause" if failure.cause else "rule": names,
        "reason": [failure.reason] if failure.reason else [],
        "case": [] if cases == ["*"] else cases,
        "route": routes,
        "mode": [] if failure.mode == "*" else [failure.mode],
        "seen_in": failure.seen_in,
    }
    return "[[known]]\n" + "".join(f"{key} = {_value(values)}\n" for key, values in members.items() if values)


def _value(texts: Sequence[str]) -> str:
    return _string(texts[0]) if len(texts) == 1 else _array(texts)


def _string(text: str) -> str:
    # A JSON string is a TOML string, if its non-ASCII characters stay as they are.
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _array(texts: Sequence[str]) -> str:
    lines = [" "]
    for text in map(_string, texts):
        if len(lines[-1]) + len(text) + 2 > _WIDTH:
            lines.append(" ")
        lines[-1] += f" {text},"
    return f"[{lines[0].strip(' ,')}]" if len(lines) == 1 else "[\n" + "\n".join(lines) + "\n]"
