"""Calls that the scripted upstream does not serve. One that costs a check its response is our gap, and no verdict."""

import re
from dataclasses import dataclass

from nyro_conformance.exchange import Reply

_NUMBER = re.compile(rb"unserved call (\d{1,9})")
_KEPT = 256
_SHOWN = 200


@dataclass
class UnservedCall:
    endpoint: str
    """Its method and its path."""
    waiting: int
    """How many of the checks that may have caused it have not got past it."""
    is_shared: bool
    """Nothing in it tells whose it is."""


class UnservedCalls:
    def __init__(self) -> None:
        self._count = 0
        self._endpoints: dict[int, str] = {}
        self._survived: set[str] = set()

    def refuse(self, endpoint: str, suspects: list[list[UnservedCall]], *, is_shared: bool) -> str:
        """Notes the call with each check that may have caused it. The message has a number, to be known by."""
        self._count += 1
        endpoint = endpoint[:_SHOWN]
        self._endpoints[self._count] = endpoint
        self._endpoints.pop(self._count - _KEPT, None)
        call = UnservedCall(endpoint, len(suspects), is_shared)
        for noted in suspects:
            noted.append(call)
        return f"The scripted upstream has no such route (unserved call {self._count})."

    def note_survived(self, calls: list[UnservedCall]) -> None:
        """A gateway that goes on in spite of the 404, as after its telemetry, does not need that endpoint."""
        for call in calls:
            call.waiting -= 1
            if call.waiting == 0:
                self._survived.add(call.endpoint)
        calls.clear()

    def needed(self, calls: list[UnservedCall]) -> list[UnservedCall]:
        return [call for call in calls if call.endpoint not in self._survived]

    def gap(self, calls: list[UnservedCall], reply: Reply) -> str | None:
        """For a check that did not get its response."""
        quoted = _NUMBER.search(reply.body)
        endpoint = self._endpoints.get(int(quoted[1])) if quoted else None
        endpoint = endpoint or next((call.endpoint for call in self.needed(calls) if not call.is_shared), None)
        return endpoint and f"the gateway called {endpoint}, which the scripted upstream does not serve"
