"""Commands for a reader to paste into a shell. Each word is quoted, since it may come from a gateway or a file."""

import shlex
from pathlib import Path

from nyro_conformance.judge.evidence import Finding
from nyro_conformance.older_reports import stated_cause
from nyro_conformance.plain_text import printable

_PROGRAM = "nyro-conformance"


def command(*words: str) -> str:
    return shlex.join(map(printable, (_PROGRAM, *words)))


def replay_words(finding: Finding) -> list[str]:
    """The arguments of its `replay` line, if that is a command of ours."""
    try:
        program, *words = _split(finding.replay or "")
    except ValueError:
        return []
    return words if program == _PROGRAM else []


def _split(line: str) -> list[str]:
    """shlex reads a character at a time, and most lines have no quotes."""
    words = line.split()
    return words if shlex.join(words) == line else shlex.split(line)


def show_command(finding: Finding, saved: Path | None) -> str | None:
    """What shows the finding's cause: from the saved report, or else by running its check again."""
    cause = finding.cause or finding.rule
    if saved is not None:
        return command("show", "--cause", cause, "--report", str(saved))
    words = replay_words(finding)
    if words[:1] != ["show"]:
        return None
    return command("show", "--cause", stated_cause(finding) or finding.rule, *words[1:])
