"""What the scripted model does in each scenario, step by step."""

from base64 import b64decode
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple

from nyro_conformance.agents.programs import MCP_TOOL, Action
from nyro_conformance.sampling.png import png

UNKNOWN_MODEL = "some-unknown-model"
SECOND_PROMPT = "Go on with the other file."
ANSWER = "The task is done, and its last word is marjoram."
SUMMARY_WORD = "tamarind"
LEDGER_WORD = "cardamom"
LEDGER_ARGUMENTS = {"account": "0417", "years": [1999, 2004], "side": "credit"}
FILES = {"a.txt": b"fenugreek\n", "b.txt": b"galangal\n", "dot.png": b64decode(png(0x2A7F62))}
"""The working folder. No prompt holds their words, so a word in a request shows that a result arrived."""


class Shape(StrEnum):
    """An agent's requests depend on the name of its model."""

    DEFAULT = "default"
    UNKNOWN = "unknown"


class Use(NamedTuple):
    action: Action
    subject: Any
    """A file's name, or the name or the arguments of the MCP tool."""
    word: str | None
    """What the result holds. None stands for the image."""


class Kind(Enum):
    CALLS = auto()
    RATE_LIMIT = auto()
    CUT = auto()
    SUMMARY = auto()
    ANSWER = auto()


class Step(NamedTuple):
    kind: Kind
    uses: tuple[Use, ...] = ()
    fills_context: bool = False
    is_optional: bool = False
    """A first step that is left out if the agent offers the tools of the second at once."""

    @property
    def is_failure(self) -> bool:
        return self.kind in (Kind.RATE_LIMIT, Kind.CUT)


class Scenario(NamedTuple):
    name: str
    prompt: str
    steps: tuple[Step, ...]

    @property
    def needs_mcp(self) -> bool:
        return any(use.action == Action.LOOK_UP for step in self.steps for use in step.uses)

    @property
    def fills_context(self) -> bool:
        return any(step.fills_context for step in self.steps)

    @property
    def has_failures(self) -> bool:
        return any(step.is_failure for step in self.steps)


def _read(name: str) -> Use:
    return Use(Action.READ, name, FILES[name].decode().strip())


SCENARIOS = (
    Scenario(
        "tools",
        "Read the two text files in this folder, and then look at the picture.",
        (
            Step(Kind.CALLS, (_read("a.txt"), _read("b.txt"))),
            Step(Kind.CALLS, (Use(Action.VIEW, "dot.png", None),)),
            Step(Kind.ANSWER),
        ),
    ),
    Scenario(
        "mcp",
        "Find the account in the ledger.",
        (
            Step(Kind.CALLS, (Use(Action.FIND, MCP_TOOL, MCP_TOOL),), is_optional=True),
            Step(Kind.CALLS, (Use(Action.LOOK_UP, LEDGER_ARGUMENTS, LEDGER_WORD),)),
            Step(Kind.ANSWER),
        ),
    ),
    Scenario(
        "compaction",
        "Read the two text files in this folder, one after the other.",
        (
            Step(Kind.CALLS, (_read("a.txt"),)),
            Step(Kind.CALLS, (_read("b.txt"),), fills_context=True),
            Step(Kind.SUMMARY),
            Step(Kind.ANSWER),
        ),
    ),
    Scenario("failures", "Say when the task is done.", (Step(Kind.RATE_LIMIT), Step(Kind.CUT), Step(Kind.ANSWER))),
)
