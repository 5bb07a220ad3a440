"""YAML as VCR libraries write it, read within limits and with no object ever built from a tag."""

from typing import Any

import yaml

from nyro_conformance.traffic.entries import Damage
from nyro_ir.jsonio import MAX_BYTES, MAX_DEPTH

_GROWTH = 8
_ALLOWANCE = 1 << 20
"""Recorders use aliases for a repeated header list or body, which never makes a file many times larger."""


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    pass


def _untagged(loader: Any, node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        return loader.construct_mapping(node, deep=True)
    return loader.construct_sequence(node, deep=True) if isinstance(node, yaml.SequenceNode) else node.value


# JSON has no dates, Python 2 tagged its strings, and Ruby has a short tag for bytes.
_Loader.add_constructor(None, _untagged)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _untagged)
_Loader.add_constructor("!binary", yaml.SafeLoader.construct_yaml_binary)


def load(text: str) -> Any:
    try:
        _check_limits(text)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        # Its own text quotes the line, which may hold a key.
        line = f" in line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise Damage(f"not valid YAML{line}: {error.problem}") from None
    except (yaml.YAMLError, ValueError, LookupError, RecursionError) as error:
        raise Damage(f"not valid YAML: {str(error).splitlines()[0][:200]}") from None


def _check_limits(text: str) -> None:
    """Adds up the size that the document would have with its aliases written out, and never writes them out."""
    limit = min(_GROWTH * len(text) + _ALLOWANCE, 2 * MAX_BYTES)
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    total = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in sizes:
                raise Damage("a YAML alias names itself, or nothing")
            total += sizes[event.anchor]
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            total += len(event.value) + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = total - start
        if len(opened) > MAX_DEPTH:
            raise Damage(f"YAML is nested deeper than the limit of {MAX_DEPTH} levels")
        if total > limit:
            raise Damage(f"its YAML aliases would expand past the limit of {_GROWTH} times the file's size")
