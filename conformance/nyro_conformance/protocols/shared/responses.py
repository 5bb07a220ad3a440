"""What the facts about responses are built from."""

import re
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any

from nyro_conformance.pointers import dig, integer, nodes, objects
from nyro_conformance.protocols.facts.responses import Located, Member, Payloads
from nyro_conformance.protocols.shared.settings import DEFAULT_TIERS

ERROR_WRAPPER = re.compile(r"""["']error["']\s*:\s*\{""")
"""The start of `{"error": {…}}`, as JSON or as Python prints it."""

_INDEX = re.compile(r"/\d+(?=/|$)")


def wrapped_labels(headers: Mapping[str, str], body: Any) -> dict[str, Located]:
    """The labels of `{"error": {…}}`. Compatible hosts mix the vendors' keys, so all of them are read."""
    return {key: Located(dig(body, "error", key), f"/error/{key}") for key in ("type", "status", "code", "param")}


def first_choice(payload: Any, key: str) -> Any:
    """The item of a list of choices whose `index` is 0 or left out, or None."""
    return next((choice for choice in objects(payload, key) if not choice.get("index")), None)


def latest_counts(usages: list[Any]) -> dict[str, int]:
    """Counts in a stream are cumulative, so the latest value of each member wins."""
    counts = {}
    for usage in usages:
        for pointer, value in nodes(usage):
            if (count := integer(value)) is not None:
                counts[pointer] = count
    return counts


def is_usual_tier(name: str, value: Any) -> bool:
    return name == "service_tier" and value in DEFAULT_TIERS


def find_members(payloads: Payloads, pattern: re.Pattern[str], path_in_body: Callable[[str], str]) -> dict[str, Member]:
    """The values at each path that a pattern matches. A path has `*` for each index, and group 1 ends in the name.

    `path_in_body` gives the path that a value of an event would have in a whole body. Its results are kept, so it
    is no new lambda each time. A null, a count of zero and the usual tier say nothing, and are left out.
    """
    members: dict[str, Member] = {}
    member_at = _member_finder(pattern, path_in_body)
    for start, payload in payloads.items():
        for pointer, value in nodes(payload):
            path, name = member_at(pointer)
            if name is None or value is None or type(value) in (dict, list):
                continue
            is_count = "usage" in pointer
            if (is_count and value == 0) or is_usual_tier(path.rpartition("/")[2], value):
                continue
            if path not in members:
                members[path] = Member(name, [], start + pointer, is_count, is_only_streamed=False)
            values = members[path].values
            # A stream repeats a member in each event, but gives log probabilities one token at a time.
            if "/logprobs/" in path or values[-1:] != [value]:
                values.append(value)
    return members


@cache
def _member_finder(
    pattern: re.Pattern[str], path_in_body: Callable[[str], str]
) -> Callable[[str], tuple[str, str | None]]:
    @lru_cache(maxsize=4096)
    def member_at(pointer: str) -> tuple[str, str | None]:
        """Its path, and its name if the pattern matches. Every response has much the same pointers."""
        path = path_in_body(_INDEX.sub("/*", pointer))
        match = pattern.match(path)
        return path, match[1].rpartition("/")[2] if match else None

    return member_at
