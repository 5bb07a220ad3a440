"""Stop reasons, between the wire's words and the IR's."""

from nyro_ir.codecs import codec, registered
from nyro_ir.codecs.shared.writer import Writer
from nyro_ir.content import Refusal
from nyro_ir.facts import Facts
from nyro_ir.response import END_TURN, OTHER, REFUSAL, AiResponse, StopReason, stop_for

# For a wire that has a word for only one of the two.
_NEAREST = {
    StopReason.REFUSAL: StopReason.CONTENT_FILTER,
    StopReason.CONTENT_FILTER: StopReason.REFUSAL,
}


class StopWords:
    """`has_refusals` is for a wire on which a refusal is content, and its turn ends with a plain stop.

    `invalid_output` is the word for output that its vendor disowned, where the word for other reasons is a plain stop.
    """

    def __init__(self, facts: Facts, *, has_refusals: bool, invalid_output: str | None = None) -> None:
        self._invalid_output = invalid_output
        self._has_refusals = has_refusals
        self._reasons = {word: StopReason(reason) for word, reason in facts.homing.stop_reasons.items()}
        self._words = {reason: word for word, reason in reversed(self._reasons.items())}

    def reason(self, word: str | None) -> StopReason | None:
        if not word:
            return None
        return self._reasons.get(word) or self._reasons.get(word.upper(), OTHER)

    def read(self, word: str | None, response: AiResponse) -> None:
        response.raw_stop_reason = word
        response.stop_reason = stop_for(self.reason(word), response.content)

    def write(self, response: AiResponse, writer: Writer) -> str | None:
        reason, raw = response.stop_reason, response.raw_stop_reason
        if writer.exact and reason in (self.reason(raw), stop_for(self.reason(raw), response.content)):
            return raw
        reason = stop_for(reason or END_TURN, response.content)
        if reason == REFUSAL and self._has_refusals and Refusal in map(type, response.content):
            reason = END_TURN
        assert reason is not None
        word = self._words.get(reason) or self._words.get(_NEAREST.get(reason, END_TURN))
        if reason == OTHER and self._invalid_output and _says_invalid_output(raw):
            word = self._invalid_output
        if (reason == OTHER and word != raw) or (reason not in self._words and reason == StopReason.PAUSE_TURN):
            writer.lose(response, "stop_reason", f"{writer.target} has no word for {raw or str(reason)!r}")
        elif raw and response.stop_reason is None:
            writer.lose(response, "raw_stop_reason", f"{writer.target} cannot say that the answer is unfinished")
        return word


def _says_invalid_output(word: str | None) -> bool:
    return any(word in codec(protocol).facts.invalid_output_words for protocol in registered())
