"""docs/host-facts.md, from `golden/hosts`."""

from collections.abc import Iterator

from nyro_conformance.hosts.facts import Fact, Host, Refusal
from nyro_conformance.hosts.table import hosts

_INTRODUCTION = """\
# What each host does

Generated from `golden/hosts` by `nyro-conformance regen`. [Hosts](hosts.md) says how these facts are used. None of them
was tried against the live service."""
_REMEDIES = {
    "drop": "Leave it out.",
    "rename": "Rename it.",
    "set": "Change it.",
    "add": "Add it.",
    "insert": "Put a short turn between them.",
    "shorten": "Give it a new id.",
    "hoist": "Join it to the first.",
    "decline": "Refuse the request, or send it in another form.",
}


def render() -> str:
    return "\n\n".join([_INTRODUCTION, *(section for host in hosts() for section in _sections(host))]) + "\n"


def _sections(host: Host) -> Iterator[str]:
    yield f"## {host.title}"
    domains = ", ".join(f"`{domain}`" for domain in host.domains)
    yield f"`{host.end}`, at {domains or 'any address'}."
    if host.endpoints:
        yield "\n".join(f"- `…{path}`" for path in (*host.endpoints.paths, *host.endpoints.stream_paths))
    rows = [
        *(_row("Paths", fact) for fact in [host.endpoints] if fact),
        *(_row("Envelope", fact) for fact in [host.envelope] if fact),
        *(_row("Takes", fact) for fact in (*host.reads, *host.takes)),
        *map(_refusal, host.refuses),
        *(_row("May refuse", fact) for fact in host.may_refuse),
        *(_row("Carries", fact) for fact in host.carries),
        *(_row("Answers", fact) for fact in (host.chunk_frames, host.errors, *host.answers) if fact),
    ]
    yield "\n".join(["| Kind | Fact | Source |", "|---|---|---|", *rows])


def _refusal(refusal: Refusal) -> str:
    return f"| Refuses: `{refusal.name}` | {refusal.why} {_REMEDIES[refusal.remedy]} | {refusal.source} |"


def _row(kind: str, fact: Fact) -> str:
    return f"| {kind} | {fact.why} | {fact.source} |"
