"""Text from a report in Markdown. Whatever could be markup, a link or a mention is set as code."""

import re
from collections.abc import Iterable, Sequence

from nyro_conformance.plain_text import clip, printable
from nyro_conformance.reports import wording

_WIDTH = 500
_MAX_ROWS = 300
_PLAIN = re.compile(r"""(?:[^\W_]|(?<=\w)_(?=\w)|[ ,.:;'"()/?=+-]|`[^`]+`(?!`))*""")
_LINK_OR_LIST = re.compile(r"://|www\.|^\W*\d+[.)] |^[ =+-]", re.IGNORECASE)


def prose(text: str) -> str:
    text = _safe(text)
    return text if _PLAIN.fullmatch(text) and not _LINK_OR_LIST.search(text) else code(text)


def code(text: str) -> str:
    text = _safe(text).strip()
    fence = _fence(text, 1)
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{text}{padding}{fence}" if text else ""


def fenced(lines: Iterable[str], language: str = "text") -> str:
    body = "\n".join(map(printable, lines))
    fence = _fence(body, 3)
    return f"{fence}{language}\n{body}\n{fence}"


def labelled(rows: wording.Rows) -> str:
    return fenced(wording.margin(label)[2:] + _safe(text) for label, text in rows)


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    more = [[f"and {len(rows) - _MAX_ROWS} more"]] if len(rows) > _MAX_ROWS else []
    lines = [headings, ["---"] * len(headings), *rows[:_MAX_ROWS], *more]
    return "\n".join(map(table_row, lines))


def table_row(cells: Iterable[str]) -> str:
    # A pipe ends a cell even inside code.
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _safe(text: str) -> str:
    # GitHub's parser takes no more than 80 backticks as a fence for inline code.
    return re.sub("`{40}(?=`)", r"\g<0> ", printable(clip(text, _WIDTH)))
