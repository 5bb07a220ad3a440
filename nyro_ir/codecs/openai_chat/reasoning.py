"""Reasoning in Chat's dialects: `reasoning_content`, `reasoning` and `reasoning_details`."""

from nyro_ir import carriers
from nyro_ir.codecs.openai_chat.facts import FACTS
from nyro_ir.codecs.shared.reading import blank, each, hints, keep, take, take_text
from nyro_ir.codecs.shared.writer import Writer, present
from nyro_ir.content import ContentBlock, Reasoning, RedactedThinking, Thinking
from nyro_ir.jsonio import JsonObject
from nyro_ir.node import Node
from nyro_ir.protocol import CHAT as ME

TEXT_KEYS = ("reasoning_content", "reasoning")
DETAILS = "reasoning_details"
KEYS = frozenset((*TEXT_KEYS, DETAILS))
_TEXT, _SUMMARY, _ENCRYPTED = "reasoning.text", "reasoning.summary", "reasoning.encrypted"


def read_details(wire: JsonObject, at: str = "") -> list[Reasoning]:
    """A list that has an entry of an unknown type is left where it is."""
    details = wire.get(DETAILS)
    if not details or type(details) is not list:
        return []
    if not all(type(item) is dict and item.get("type") in (_TEXT, _SUMMARY, _ENCRYPTED) for item in details):
        return []
    return each(wire.pop(DETAILS), _read_detail, f"{at}/{DETAILS}" if at else DETAILS)


def _read_detail(wire: JsonObject) -> Reasoning:
    kind = wire.pop("type")
    block: Reasoning
    if kind == _ENCRYPTED:
        block = RedactedThinking("", take(wire, "id", str), issuer=ME)
        block.data = take_text(block, wire, "data", ME)
    else:
        block = Thinking("", take(wire, "id", str), signature=take(wire, "signature", str), issuer=ME)
        block.thinking = take_text(block, wire, "summary" if kind == _SUMMARY else "text", ME)
    hints(block, ME).forms.append(kind)
    return keep(block, wire, ME)


def read(wire: JsonObject, holder: Node, at: str) -> list[ContentBlock]:
    """The text keys usually repeat one another and the details, which the holder's hints remember."""
    blocks: list[ContentBlock] = [*read_details(wire, at)]
    known = _text_of(blocks)
    forms = hints(holder, ME).forms
    if blocks:
        forms.append(DETAILS)
    for key in TEXT_KEYS:
        text = wire.get(key)
        if text == "":
            blank(holder, ME, key, wire.pop(key), at)
        elif type(text) is str and known in ("", text):
            if not known:
                blocks.insert(0, Thinking(text, issuer=ME))
            known = wire.pop(key)
            forms.append(key)
    return blocks


def write(blocks: list[Reasoning], wire: JsonObject, holder: Node | None, writer: Writer) -> None:
    detailed = [block for block in blocks if needs_detail(block, writer)]
    keys_as_read = [key for key in (*TEXT_KEYS, DETAILS) if holder is not None and writer.spelt(holder, key)]
    if detailed and not keys_as_read:
        # A reader takes the text key for a copy of the details, so they must hold all of the text.
        detailed = blocks
    if text := _text_of(blocks):
        for key in _text_keys(keys_as_read, all_in_details=len(detailed) == len(blocks)):
            wire[key] = text
    if detailed:
        wire[DETAILS] = [write_detail(block, index, writer) for index, block in enumerate(detailed)]


def _text_keys(keys_as_read: list[str], *, all_in_details: bool) -> list[str]:
    """The keys under which the whole text is written."""
    if text_keys := [key for key in keys_as_read if key != DETAILS]:
        return text_keys
    if DETAILS in keys_as_read and all_in_details:
        return []
    return [TEXT_KEYS[0]]


def needs_detail(block: Reasoning, writer: Writer) -> bool:
    if type(block) is RedactedThinking or block.signature or block.id:
        return True
    return writer.is_native(block) and (bool(block.extra) or block.has_form(_TEXT) or block.has_form(_SUMMARY))


def write_detail(block: Reasoning, index: int, writer: Writer) -> JsonObject:
    opaque = carriers.for_client(block, FACTS)
    native_id = None if carriers.is_foreign(block, FACTS) else block.id
    wire: JsonObject
    if type(block) is RedactedThinking:
        wire = {"type": _ENCRYPTED, "data": opaque}
    elif writer.spelt(block, _SUMMARY):
        wire = {"type": _SUMMARY, "summary": block.thinking, "signature": opaque}
    else:
        wire = {"type": _TEXT, "text": block.thinking, "signature": opaque}
    return writer.finish(present(wire | {"id": native_id, "index": None if writer.exact else index}), block)


def _text_of(blocks: list[ContentBlock] | list[Reasoning]) -> str:
    return "".join(block.thinking for block in blocks if type(block) is Thinking)
