"""Finding the counterpart of each item that was sent among those that arrived."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")

_TRIES = 16
"""How often one item may fail the test of one match. With no limit, a damaged list costs its length squared."""


class Match(NamedTuple, Generic[T]):
    """Two items match if their keys are equal and they pass the test. An item whose key is None matches nothing."""

    key: Callable[[T], Hashable]
    test: Callable[[T, T], bool] = lambda sent, received: True
    received_key: Callable[[T], Hashable] | None = None
    """For the items that arrived, if `key` is not theirs too."""


def pair_up(sent: list[T], received: list[T], *matches: Match[T]) -> dict[int, int]:
    """The index of each sent item's counterpart. Each match pairs, in order, what the stricter ones before it left."""
    pairs: dict[int, int] = {}
    for match in matches:
        if len(pairs) in (len(sent), len(received)):
            break
        ours = {index: item for index, item in enumerate(sent) if index not in pairs}
        theirs = {index: received[index] for index in unpaired(received, pairs)}
        pairs |= _pair(ours, theirs, match)
    return dict(sorted(pairs.items()))


def unpaired(received: list[T], pairs: dict[int, int]) -> list[int]:
    """The indexes of the items that arrived and are the counterpart of none."""
    paired = set(pairs.values())
    return [index for index in range(len(received)) if index not in paired]


def _pair(sent: dict[int, T], received: dict[int, T], match: Match[T]) -> dict[int, int]:
    queues: dict[Hashable, deque[int]] = defaultdict(deque)
    for index, item in received.items():
        if (key := (match.received_key or match.key)(item)) is not None:
            queues[key].append(index)
    pairs: dict[int, int] = {}
    failures: dict[int, int] = defaultdict(int)
    for index, item in sent.items():
        queue = queues[match.key(item)]
        passed_over: list[int] = []
        while queue and len(passed_over) < _TRIES:
            candidate = queue.popleft()
            if match.test(item, received[candidate]):
                pairs[index] = candidate
                break
            failures[candidate] += 1
            passed_over.append(candidate)
        queue.extendleft(candidate for candidate in reversed(passed_over) if failures[candidate] < _TRIES)
    return pairs


def json_key(value: Any) -> Hashable:
    """Two JSON values have equal keys if, and only if, `same_json` holds for them."""
    if type(value) is dict:
        return frozenset((name, json_key(item)) for name, item in value.items())
    if type(value) is list:
        return list, *map(json_key, value)
    return type(value) is bool, value
