"""Makes a random sketch."""

import json

from msgspec.structs import replace

from nyro_conformance.sampling.dice import Dice
from nyro_conformance.sampling.sketch import Call, Failure, Field, Round, Sketch, Tokens, Tool
from nyro_conformance.sampling.values import CATEGORIES, Values
from nyro_ir import AiErrorKind as Kind

_NAMES = ("look_up", "getWeather", "read-file", "mcp__files__list", "type", "constructor", "_x", "n" * 64)
_SHARES = (0.5, 0.0, 1.0, 0.01, 0.123456789, 0.999)
_PENALTIES = (0.5, 0.0, -0.25, 1.999, -2.0)
_COUNTS = (5, 0, 1, 999, 65_536, 1_234_567)
_KINDS = (Kind.INVALID_REQUEST, Kind.RATE_LIMIT_ERROR, Kind.SERVER_ERROR, Kind.SERVICE_UNAVAILABLE)


def roll_sketch(dice: Dice, values: Values | None = None, fullness: int = 40) -> Sketch:
    """`fullness` is the chance, in percent, of each part that holds texts or JSON."""
    values = values or Values(dice, tuple(dice.sample(CATEGORIES, dice.pick((1, 0, 2, 3, 6)))))
    return _SketchGenerator(dice, values, fullness).sketch()


def roll_failure(dice: Dice) -> Sketch:
    """A plain request whose response is an error."""
    values = Values(dice, mixing=60)
    return Sketch(failure=Failure(dice.pick(_KINDS), "".join(dice.some(values.text, 1, 4))))


class _SketchGenerator:
    def __init__(self, dice: Dice, values: Values, fullness: int) -> None:
        self._dice = dice
        self._values = values
        self._fullness = fullness
        self._names = dice.sample(_NAMES, dice.between(1, 2))

    def sketch(self) -> Sketch:
        dice, values = self._dice, self._values
        sketch = Sketch(
            instructions=self._texts(),
            question=self._texts(),
            rounds=dice.some(self._round, 1, 2) if self._includes_part() else [],
            tools={name: self._tool() for name in self._names if self._includes_part()},
            output_schema=self._fields(1) if dice.chance(self._fullness // 3) else None,
            stop=[stop[:60] for stop in dice.some(values.fragment, 1, 4)] if self._includes_part() else [],
            thought=values.text() if dice.chance(self._fullness // 2) else None,
            texts=self._texts(),
            calls=dice.some(self._call, 1, 2) if self._includes_part() else [],
        )
        if dice.chance(50):
            self._add_settings(sketch)
        if dice.chance(3):
            sketch.rounds += [Round(f"Reply {number}.", asked=[f"Query {number}?"]) for number in range(34)]
            sketch.tools |= {f"tool_{number}": Tool(f"Does job {number}.") for number in range(34)}
        return sketch

    def _add_settings(self, sketch: Sketch) -> None:
        dice = self._dice
        sketch.images = dice.some(lambda: dice.below(1 << 24), 1, 2) if dice.chance(30) else []
        sketch.choice = dice.pick((None, "auto", "required", "forced"))
        sketch.temperature = dice.pick((None, None, *_SHARES))
        sketch.top_p = dice.pick((None, None, *_SHARES))
        sketch.max_tokens = dice.pick((None, 16, 300, 4097, 32_000))
        sketch.truncated = dice.chance(25)
        if dice.chance(40):
            sketch.seed = dice.pick((7, 0, -1, 2**31 - 1))
            sketch.presence_penalty, sketch.frequency_penalty = dice.pick(_PENALTIES), dice.pick(_PENALTIES)
        if dice.chance(50):
            cached = dice.pick((None, *_COUNTS))
            reasoning = dice.pick((None, *_COUNTS))
            sketch.tokens = Tokens(dice.pick(_COUNTS), cached, dice.pick(_COUNTS), reasoning)

    def _includes_part(self) -> bool:
        return self._dice.chance(self._fullness)

    def _texts(self) -> list[str]:
        return self._dice.some(self._values.text, 1, 2) if self._includes_part() else []

    def _text(self) -> str | None:
        return self._values.text() if self._includes_part() else None

    def _round(self) -> Round:
        calls = [self._call_with_result(self._values.text())] if self._includes_part() else []
        calls += [self._call_with_result(self._json_text())] if self._dice.chance(60) else []
        return Round(self._text(), calls, self._texts())

    def _call(self) -> Call:
        arguments = self._values.json_object() if self._dice.chance(90) else {}
        name = self._dice.pick(self._names)
        if self._includes_part():
            arguments["note"] = self._values.text()
        return Call(name, arguments)

    def _call_with_result(self, result: str) -> Call:
        return replace(self._call(), result=result, failed=self._dice.chance(8))

    def _json_text(self) -> str:
        dice = self._dice
        value = self._values.json_object() if dice.chance(80) else self._values.json_value()
        return json.dumps(value, ensure_ascii=dice.chance(20), separators=dice.pick(((",", ":"), None)))

    def _tool(self) -> Tool:
        return Tool(self._values.text(), self._fields(2), self._dice.chance(30))

    def _fields(self, depth: int) -> dict[str, Field]:
        # No API takes a property without a name.
        fields = {key or "blank": self._field(depth) for key in self._values.keys(2 * depth)}
        if depth > 1 and self._includes_part():
            fields["note"] = Field(self._values.text())
        return fields

    def _field(self, depth: int) -> Field:
        dice, values = self._dice, self._values
        field = Field(values.text() if dice.chance(50) else None, dice.chance(50))
        kind = dice.below(10)
        if kind in (1, 2):
            field.choices = dice.some(values.text, 1, 3)
        elif kind == 3:
            field.minimum = values.number()
        elif 4 <= kind <= 7:
            field.default = values.json_value(1)
        elif kind == 8 and depth > 1:
            field.fields = self._fields(depth - 1)
        elif kind == 9 and dice.chance(30):
            for _ in range(dice.pick((3, 6, 9))):
                field = Field(fields={"in": field})
        return field
