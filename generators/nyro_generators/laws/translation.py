"""Between protocols, all that can be carried is, and what cannot is reported."""

import re
from base64 import b64encode
from collections.abc import Iterable
from typing import Any

import nyro_ir as ir
from nyro_conformance.judge.validity.defects import answer_defects, request_defects
from nyro_conformance.judge.validity.schemas import check_schema
from nyro_conformance.pointers import dig, nodes
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.rules import MUST, Violation
from nyro_conformance.sampling.templates import TAG, UNKNOWN
from nyro_generators.laws import meaning
from nyro_generators.laws.reading import (
    Message,
    Translation,
    encoded,
    found,
    require,
    reread,
    tags,
    translations,
)
from nyro_generators.wire import Answer
from nyro_ir import homing
from nyro_ir.carriers import opaque_value
from nyro_ir.codecs import same_vendor
from nyro_ir.protocol import Protocol

_NUMBERED = re.compile(r"/\d")


def no_silent_loss(message: Message) -> None:
    """Each text arrives whole, and each tagged value arrives, unless the loss report names it."""
    for one in translations(message):
        arrived = reread(one.target, one.wire)
        arrived_text = "\0".join(leaf for _, leaf in nodes(ir.to_json(arrived)) if type(leaf) is str)
        for pointer, block in found(one.source, ir.Text):
            is_there = block.text.strip() in arrived_text or ir.jsonio.dumps_text(block.text)[1:-1] in arrived_text
            require(is_there or one.reports(pointer), f"the text at {pointer} is not in {one.target}", one.wire)
        written = one.written()
        for pointer, tag in tags(ir.to_json(one.source)):
            is_there = tag in written or any(spelling in written for spelling in _in_base64(tag))
            require(is_there or one.reports(pointer), f"{pointer} is not in {one.target}", tag, one.wire)


def there_and_back(message: Message) -> None:
    """From A to B and back to A, each facet of the meaning stays as it was, or a loss on the way names it."""
    for one in translations(message):
        before = meaning.facets(one.source)
        arrived, losses = reread(one.target, one.wire), list(one.wire.losses)
        _require_kept(before, meaning.facets(arrived), losses, f"toward {one.target}")
        if (home := one.source.vendor.protocol) is not None:
            try:
                back = encoded(home, arrived)
            except ir.Untranslatable:
                continue
            _require_kept(before, meaning.facets(reread(home, back)), losses + back.losses, f"back from {one.target}")


def no_false_loss(message: Message) -> None:
    """Each reported loss names a place in the source whose value did not arrive as it was."""
    for one in translations(message):
        source, arrived = ir.to_json(one.source), ir.to_json(reread(one.target, one.wire))
        places, theirs = dict(nodes(source)), dict(nodes(arrived))
        scalars = {leaf for _, leaf in nodes(one.wire.body) if type(leaf) is str}
        for loss in one.wire.losses:
            require(loss.path.rpartition("/")[0] in places, f"{loss.path} names nothing", loss)
            if (value := places.get(loss.path)) is None:
                continue
            is_whole = type(value) is str and TAG.search(value) and value in scalars
            # Two stop reasons that are both "other" need not be the same one.
            is_same = value == theirs.get(loss.path) and value != ir.StopReason.OTHER
            # The items of a list may have moved up, so there the same path is not the same place.
            is_in_place = is_same and not _NUMBERED.search(loss.path)
            require(not (is_whole or is_in_place), f"{loss.path} did reach {one.target}", loss, one.wire)


def valid_out(message: Message) -> None:
    """What an encoder writes for another protocol meets the target's schema, closed, and its API's rules."""
    for _, target, wire in translations(message):
        if isinstance(wire, ir.WireRequest):
            kind, defects = "request", request_defects(target, wire.body, path=wire.path, headers=wire.headers)
        else:
            kind, defects = "response", answer_defects(target, wire.body)
        require_valid(
            [*defects, *check_schema(target, kind, wire.body, headers=wire.headers, closed=True)], target, wire
        )


def nothing_leaks(message: Message) -> None:
    """No unknown key, and no Ext or bag field without a bridge, reaches another vendor."""
    for one in translations(message):
        home, written = one.source.vendor.protocol, one.written()
        if home is None:
            return
        require(UNKNOWN not in written, f"an unknown key or block reached {one.target}", one.wire)
        for name, value, row in _ext_and_bag_fields(one, home):
            is_shared = name.startswith("bag.") and same_vendor(home, one.target)
            if not (is_shared or row.is_bridged_to(one.target)):
                leaked = [tag for _, tag in tags(value) if tag in written]
                require(not leaked, f"{name} reached {one.target}", leaked, one.wire)


def signatures_stay_with_their_issuer(message: Message) -> None:
    """No upstream gets another's signature, and a client gets it only inside a carrier that names the issuer."""
    for one in translations(message):
        strings = [leaf for _, leaf in nodes(one.wire.body) if type(leaf) is str]
        for pointer, block in found(one.source, ir.Block):
            secret = opaque_value(block)
            if secret and block.issuer not in (None, one.target):
                holders = [text for text in strings if secret in text]
                is_carried = isinstance(one.source, ir.AiResponse) and all(block.issuer in text for text in holders)
                require(not holders or is_carried, f"the signature at {pointer} reached {one.target}", one.wire)


def calls_keep_their_results(message: Message) -> None:
    """Each result still answers the same call, and each call has one result and an id of its own."""
    for one in translations(message):
        arrived = reread(one.target, one.wire)
        ids = [call.id for _, call in found(arrived, ir.ToolUse)]
        require(all(ids) and len(set(ids)) == len(ids), f"ids are missing or repeated in {one.target}", one.wire)
        if isinstance(one.source, ir.AiRequest) and isinstance(arrived, ir.AiRequest):
            assert isinstance(one.wire, ir.WireRequest)
            sent = meaning.with_stand_ins(one.source, one.wire.renames)
            before, after = meaning.repaired_pairs(sent), meaning.pairs(arrived)
            require(before == after, f"the pairs differ in {one.target}", before, after)


def token_totals_are_conserved(message: Answer) -> None:
    """The whole prompt and the whole output, as each wire counts them, are the same everywhere."""
    expected = totals(message.protocol, message.body)
    usage = ir.decode_response(message.protocol, message.body).usage
    counted = usage.input_tokens or 0, usage.output_tokens or 0
    require(counted == expected, "the IR has other totals", expected, counted)
    for one in translations(message):
        require(totals(one.target, one.wire.body) == expected, f"{one.target} has other totals", expected, one.wire)


def totals(protocol: Protocol, body: Any) -> tuple[int, int]:
    facts = spec_of(protocol).responses.usage
    counts = dict(nodes(dig(body, *facts.paths[0])))
    prompt = sum(counts.get(pointer) or 0 for pointer in facts.sums["input_tokens"])
    output = sum(counts.get(pointer) or 0 for pointer in facts.sums["output_tokens"])
    return prompt, output


def require_valid(defects: Iterable[Violation], target: Protocol, written: object) -> None:
    broken = [(defect.rule.id, defect.message) for defect in defects if defect.rule.level == MUST]
    require(not broken, f"{target} would refuse it", broken, written)


def _require_kept(
    before: dict[str, meaning.Facet], after: dict[str, meaning.Facet], losses: list[ir.Loss], way: str
) -> None:
    for name, (value, homes) in before.items():
        is_reported = any(re.fullmatch(homes, loss.path) for loss in losses)
        require(value == after[name].value or is_reported, f"{name} changed {way}", value, after[name].value, losses)


def _ext_and_bag_fields(one: Translation, home: Protocol) -> Iterable[tuple[str, Any, homing.Row]]:
    is_request = isinstance(one.source, ir.AiRequest)
    for name, row in (homing.request_homes if is_request else homing.response_homes)(home).items():
        region, _, key = name.partition(".")
        if region == "ext":
            yield name, getattr(getattr(one.source, "ext", None), key, None), row
        elif region in ("bag", "ingress"):
            yield name, (one.source.vendor.passthrough_safe | one.source.vendor.ingress).get(key), row


def _in_base64(tag: str) -> list[str]:
    """How it reads at each of the three offsets, without the characters that its neighbours share."""
    spellings = []
    for offset, shared in ((0, 0), (1, 2), (2, 3)):
        spellings.append(b64encode(b"." * offset + tag.encode()).decode()[shared:-3])
    return spellings
