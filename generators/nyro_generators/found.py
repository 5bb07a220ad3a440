"""Examples that once broke a law. Each protocol's samples hold its own."""

from collections.abc import Iterator

from nyro_generators.registry import sampled_protocols, samples_of
from nyro_generators.wire import Answer, Request


class FoundRequests:
    """It asks the registry each time that it is iterated, since a protocol may be added after import."""

    def __iter__(self) -> Iterator[Request]:
        for protocol in sampled_protocols():
            for body in samples_of(protocol).requests.regressions.values():
                yield Request(protocol, body, "", {})


class FoundResponses:
    def __iter__(self) -> Iterator[Answer]:
        for protocol in sampled_protocols():
            for body in samples_of(protocol).responses.regressions.values():
                yield Answer(protocol, body)
