"""docs/homing.md, from the tables that the codecs are built on."""

from collections.abc import Iterable, Iterator, Sequence

from nyro_conformance.protocols.registry import specs
from nyro_conformance.protocols.spec import ProtocolSpec
from nyro_ir import AiErrorKind, encode_error, homing
from nyro_ir.bridges import EFFORT_BUDGETS
from nyro_ir.errors import AiError

_INTRODUCTION = """\
# Field homes

<!-- Generated from nyro_ir/codecs/*/homing.toml by `nyro-conformance regen`. -->

Each wire field has one home in [the IR](ir.md). The homes follow Nyro's field-homing specification (v1.0), apart from
the [departures](#departures-from-the-specification) at the end.

A home is an attribute of `AiRequest` or `AiResponse`. Those under `ext` and `vendor` go back only to their own
protocol, and to the ones that they are *bridged* to; elsewhere they are reported as losses. A key that has no row is
kept in its node's `extra`."""


def render() -> str:
    sections = [_INTRODUCTION]
    for spec in specs():
        sections += _protocol(spec)
    sections += [
        "## Efforts and budgets",
        "An effort becomes this thinking budget. A budget becomes the least effort that covers it.",
        _table(("Effort", "Tokens"), ((f"`{effort}`", f"{tokens:,}") for effort, tokens in EFFORT_BUDGETS.items())),
        "## Errors",
        "The status that each kind is written with, when the error did not come with one of the same meaning. "
        "`stream_mid_error` takes its status and retryability from its `cause`.",
        _table(("Kind", "Retryable", *(spec.title for spec in specs())), map(_error, AiErrorKind)),
        "## Departures from the specification",
        _table(
            ("Section", "The specification", "Here", "Why"),
            ((item.section, item.specification, item.here, item.reason) for item in homing.departures()),
        ),
    ]
    return "\n\n".join(sections) + "\n"


def _protocol(spec: ProtocolSpec) -> Iterator[str]:
    rows = homing.table(spec.protocol)
    yield f"## {spec.title}"
    yield _table(
        ("Request field", "Home", "Bridged to", "Note"),
        (
            (_wire(path), _home(row), "all" if row.bridged_to_all else ", ".join(row.bridged_to), _note(row))
            for path, row in rows.request.items()
        ),
    )
    yield _table(
        ("Response field", "Home", "Note"),
        ((_wire(path), _home(row), _note(row)) for path, row in rows.response.items()),
    )
    yield _table(("Token count", "Home"), ((_wire(path), f"`usage.{name}`") for path, name in rows.usage.items()))
    words: dict[str, list[str]] = {}
    for word, reason in rows.stop_reasons.items():
        words.setdefault(reason, []).append(f"`{word}`")
    yield _table(
        ("`stop_reason`", "Written as", "Also read"),
        ((f"`{reason}`", first, ", ".join(others)) for reason, (first, *others) in words.items()),
    )


def _wire(path: str) -> str:
    return f"`{path.replace('/', '.')}`"


def _home(row: homing.Row) -> str:
    owner, _, key = row.home.partition(".")
    if owner == "drop":
        return "dropped: only the SDK has it"
    holder = {"bag": "passthrough_safe", "ingress": "ingress"}.get(owner)
    return f'`vendor.{holder}["{key}"]`' if holder else f"`{row.home}`"


def _note(row: homing.Row) -> str:
    return " ".join(filter(None, ("Deprecated." * row.deprecated, "A header." * row.header, row.note)))


def _error(kind: AiErrorKind) -> Sequence[str]:
    statuses = (str(encode_error(spec.protocol, AiError(kind)).status) for spec in specs())
    return f"`{kind}`", "yes" if kind.is_retryable else "no", *statuses


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (heads, ["---"] * len(heads), *rows))
