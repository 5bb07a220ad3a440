"""Faults that are written as data: the TOML files in `faults/`, here and in each protocol's `variants` folder.

`docs/self-test.md` describes their keys, edits and paths.
"""

import re
import tomllib
from collections.abc import Iterator
from copy import deepcopy
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import msgspec

from nyro_conformance.exceptions import SetupError
from nyro_conformance.framing import parsed
from nyro_conformance.pointers import dig
from nyro_conformance.protocols.registry import specs
from nyro_conformance.reference.messages import Call, Gateway, HttpResponse, Send
from nyro_conformance.reference.translation import translate
from nyro_conformance.selftest.variants.editing import Edit, edited
from nyro_conformance.selftest.variants.variant import Scope, Variant
from nyro_ir.jsonio import JsonObject

_OPERANDS = {
    **dict.fromkeys(("remove", "null", "repeat", "parse"), 1),
    **dict.fromkeys(("set", "rename", "insert", "append", "swap", "copy", "bytes"), 2),
    "replace": 3,
}
_REQUEST_ROOTS = ("path", "headers", "body")
_RESPONSE_ROOTS = ("status", "headers", "body", "events")

_Steps = list[list[Any]]
_Place = tuple[Any, Any]
"""A list or an object, and an index or a key in it."""


class _Fault(msgspec.Struct):
    """`Variant` explains the first four. The last four are edits to the messages, in the order of their travel."""

    rule: str
    on: str
    kind: str | None = None
    model: str | None = None
    report: str | None = None
    """The public bug report that it plays, as owner/repo#number."""
    when: str | None = None
    """A path that must find something in the client's request."""
    client_request: _Steps = []
    request: _Steps = []
    upstream_response: _Steps = []
    response: _Steps = []


def faults() -> list[Variant]:
    folders = [Path(__file__).with_name("faults")]
    folders += [spec.variants.faults for spec in specs() if spec.variants.faults is not None]
    return [fault for folder in folders for path in sorted(folder.glob("*.toml")) for fault in read_faults(path)]


def read_faults(path: Path) -> list[Variant]:
    try:
        tables = msgspec.convert(tomllib.loads(path.read_text("utf-8")), dict[str, JsonObject])
    except ValueError as error:
        raise SetupError(f"{path}: not a TOML file with one table for each fault: {error}") from None
    found = []
    for name, table in tables.items():
        try:
            found.append(_variant(name, table))
        except ValueError as error:
            raise SetupError(f"{path}: [{name}]: {error}") from None
    return found


def _variant(name: str, table: JsonObject) -> Variant:
    for key in table:
        if key not in _Fault.__struct_fields__:
            raise ValueError(f"there is no key {key!r}; use one of {', '.join(_Fault.__struct_fields__)}")
    fault = msgspec.convert(table, _Fault)
    if not any((fault.client_request, fault.request, fault.upstream_response, fault.response)):
        raise ValueError("it edits no message; give it `client_request`, `request`, `upstream_response` or `response`")
    gateway = edited(
        client_request=_script(fault.client_request, _REQUEST_ROOTS),
        request=_script(fault.request, _REQUEST_ROOTS),
        upstream_response=_script(fault.upstream_response, _RESPONSE_ROOTS),
        response=_script(fault.response, _RESPONSE_ROOTS),
    )
    if fault.when is not None:
        _check_path(fault.when, _REQUEST_ROOTS)
        gateway = _only_when(fault.when, gateway)
    return Variant(name, gateway, (Scope.parse(fault.on),), fault.rule, fault.kind, fault.model)


def _only_when(path: str, faulty: Gateway) -> Gateway:
    async def gateway(call: Call, send: Send) -> HttpResponse:
        request = {"path": call.path, "headers": call.headers, "body": parsed(call.body)}
        chosen = faulty if _places(request, path) else translate
        return await chosen(call, send)

    return gateway


def _check_step(step: list[Any], roots: tuple[str, ...]) -> None:
    if not step or str(step[0]) not in _OPERANDS:
        raise ValueError(f"{step} does not start with one of {', '.join(_OPERANDS)}")
    operation, *operands = step
    if len(operands) != _OPERANDS[operation]:
        raise ValueError(f"{step} must have {_OPERANDS[operation] + 1} items")
    if operation == "bytes":
        return
    paths = operands if operation in ("swap", "copy") else operands[:1]
    for path in paths:
        _check_path(path, roots)


def _check_path(path: str, roots: tuple[str, ...]) -> None:
    after_conditions = re.sub(r"^(/\?[^/]*)*", "", str(path))
    if not f"{after_conditions}/".startswith(tuple(f"/{root}/" for root in roots)):
        raise ValueError(f"the path {path!r} does not start with one of /{', /'.join(roots)}")


def _script(steps: _Steps, roots: tuple[str, ...]) -> Edit | None:
    if not steps:
        return None
    for step in steps:
        _check_step(step, roots)

    def edit(message: JsonObject) -> None:
        for operation, path, *argument in steps:
            if operation == "bytes":
                message.setdefault("bytes", []).append([path, *argument])
                continue
            # From the end, so that an index is not moved by the edit before it.
            for place in reversed(_places(message, path, create=operation in ("set", "null"))):
                if operation in ("parse", "replace"):
                    _rewrite_text(operation, place, argument)
                else:
                    _apply(operation, place, deepcopy(argument[0]) if argument else None, message)

    return edit


def _rewrite_text(operation: str, place: _Place, arguments: list[str]) -> None:
    holder, key = place
    text = holder[key]
    if type(text) is not str:
        return
    if operation == "parse":
        holder[key] = parsed(text.encode())
    else:
        pattern, replacement = arguments
        holder[key] = re.sub(pattern, replacement, text)


def _apply(operation: str, place: _Place, argument: Any, message: JsonObject) -> None:
    holder, key = place
    match operation:
        case "remove":
            del holder[key]
        case "set" | "null":
            holder[key] = argument
        case "rename":
            holder[argument] = holder.pop(key)
        case "insert":
            holder.insert(key, argument)
        case "append":
            holder[key] += argument if type(holder[key]) is str else [argument]
        case "repeat":
            holder.insert(key, deepcopy(holder[key]))
        case "swap":
            _swap(place, _places(message, argument))
        case "copy":
            for other, other_key in _places(message, argument, create=True):
                other[other_key] = deepcopy(holder[key])


def _swap(place: _Place, others: list[_Place]) -> None:
    if others:
        (holder, key), (other, other_key) = place, others[0]
        holder[key], other[other_key] = other[other_key], holder[key]


def _places(message: JsonObject, path: str, *, create: bool = False) -> list[_Place]:
    *steps, last = path.split("/")[1:]
    holders: list[Any] = [message]
    for step in steps:
        holders = [reached for holder in holders for reached in _follow(holder, step)]
    return [
        (holder, key)
        for holder in holders
        for key in ([last] if create and type(holder) is dict and last != "*" else _keys(holder, last))
    ]


def _follow(holder: Any, step: str) -> Iterator[Any]:
    if step == "**":
        yield holder
        for key in _keys(holder, "*"):
            yield from _follow(holder[key], step)
    elif step.startswith("?"):
        key, _, glob = step.removeprefix("?").partition("=")
        if _has_value(holder, key, glob):
            yield holder
    else:
        yield from (holder[key] for key in _keys(holder, step))


def _has_value(holder: Any, key: str, glob: str) -> bool:
    member = [int(name) if name.isdigit() else name for name in key.split(".") if name]
    value = dig(holder, *member)
    return value is not None and fnmatchcase(str(value), glob)


def _keys(holder: Any, step: str) -> list[Any]:
    if type(holder) is dict:
        return [key for key in holder if step in ("*", key)]
    if type(holder) is not list:
        return []
    indexes = list(range(len(holder)))
    if "=" in step:
        key, _, rest = step.partition("=")
        value, _, step = rest.partition("#")
        indexes = [index for index in indexes if _has_value(holder[index], key, value)]
    if step in ("", "*"):
        return indexes
    return indexes[int(step) :][:1] if step.lstrip("-").isdigit() else []
