"""Another vendor's reasoning, carried on the call that follows it as well as on its own part.

Gemini CLI discards thought parts, and sends back only the signature of a call. Some vendors sign the thought's text,
so the text travels too.
"""

from msgspec.structs import replace

from nyro_ir import carriers
from nyro_ir.codecs.gemini.facts import FACTS
from nyro_ir.content import ContentBlock, Reasoning, Text, ToolUse


class CallCarriers:
    """Is shown the blocks of one candidate, in their order."""

    def __init__(self) -> None:
        self._thoughts: list[carriers.Thought] = []
        self._after_text = False

    def carrying(self, block: ContentBlock) -> ContentBlock:
        if isinstance(block, Reasoning) and carriers.is_foreign(block, FACTS):
            self._thoughts.append(carriers.Thought(block, self._after_text))
        elif type(block) is Text and block.text:
            self._after_text = True
        elif type(block) is ToolUse:
            thoughts, self._thoughts, self._after_text = self._thoughts, [], False
            if thoughts:
                return replace(block, signature=carriers.with_thoughts(block, thoughts, FACTS), issuer=FACTS.protocol)
        return block
