"""What a host would refuse in a request, by `golden/hosts`. Each fact is the subject of its own cause."""

from collections.abc import Iterator, Mapping
from typing import Any

from nyro_conformance.hosts.facts import Host, Refusal
from nyro_conformance.hosts.requests import refused_places, refused_word
from nyro_conformance.hosts.table import hosts_of, members_only_at, read_path
from nyro_conformance.protocols.registry import spec_of
from nyro_conformance.rules import MUST, SHOULD, Change, Feature, Harm, RuleSet, Side, Violation
from nyro_ir.jsonio import JsonObject, snake_case
from nyro_ir.protocol import Protocol

RULES = RuleSet(Side.REQUEST, Feature.FIELD, Harm.BREAKAGE, source="golden/hosts, which gives the source for each fact")
PATH = RULES.add(
    "api.host.path",
    MUST,
    Change.INVALID,
    "A request goes to a path that its host serves, with the parameters and the key where the host looks for them.",
    title="The request goes to a path that its host does not serve",
    feature=Feature.TRANSPORT,
)
ENVELOPE = RULES.add(
    "api.host.envelope",
    MUST,
    Change.INVALID,
    "A body has the members that its host needs, and none that belong in the path or to another host.",
    title="The request is not in its host's envelope",
)
REFUSED = RULES.add(
    "api.host.refused",
    MUST,
    Change.INVALID,
    "A request has nothing that its host refuses, though the protocol allows it.",
    title="The request has something that its host refuses",
)
LACKING = RULES.add(
    "api.host.unsupported",
    SHOULD,
    Change.INVALID,
    "What the client asks for and the host cannot give is refused by the gateway, or dropped where that is allowed.",
    title="The refusal of something that the host lacks is left to the host",
)


def check_at_host(
    protocol: Protocol, host: Host | None, body: Any, path: str, headers: Mapping[str, str], given: Any = None
) -> Iterator[tuple[Refusal | None, Violation]]:
    """With no host, the request goes to the vendor's own API. `given` is a client's body that was only passed on."""
    if type(body) is not dict:
        return
    if host is None:
        yield from ((None, violation) for violation in _check_at_vendor(protocol, body, given))
        return
    yield from ((None, violation) for violation in _check_address(host, path, headers))
    if not path or read_path(host, path):
        yield from ((None, violation) for violation in _check_envelope(host, body))
    for refusal in host.refuses:
        if place := next(refused_places(refusal, body), None):
            what = f"lacks `{refusal.needs.partition('/')[0]}`" if refusal.needs else "would be refused"
            message = f"The value at {place.pointer} {what}. At {host.title}: {refusal.why}"
            violation = REFUSED(message, received=place.value, received_at=place.pointer)
        elif word := refused_word(refusal, headers):
            message = f"The header {refusal.header} would be refused. At {host.title}: {refusal.why}"
            violation = REFUSED(message, received=word)
        else:
            continue
        yield refusal, violation.about(f"{host.name}.{refusal.name}", _title(host, refusal.why))


def _title(host: Host, why: str) -> str:
    return f"A rule of {host.title} is broken: {why.removesuffix('.')}"


def _check_at_vendor(protocol: Protocol, body: JsonObject, given: Any) -> Iterator[Violation]:
    for host in hosts_of(protocol):
        places = members_only_at(host, body)
        passed_on = {snake_case(str(place.key)) for place in members_only_at(host, given)} if places else set()
        for place in places:
            if snake_case(str(place.key)) not in passed_on:
                message = f"`{place.key}` is for a host such as {host.title}, and the vendor's own API refuses it."
                violation = ENVELOPE(message, received=place.value, received_at=place.pointer)
                yield violation.about("vendor", "A member that only a host takes is sent to the vendor's own API")
                return


def _check_address(host: Host, path: str, headers: Mapping[str, str]) -> Iterator[Violation]:
    if host.endpoints is None or not path:
        return
    said, shown = read_path(host, path), path.partition("?")[0]
    vendors_header = spec_of(host.protocol).endpoints.key_place
    if said is None:
        served = " or ".join((*host.endpoints.paths, *host.endpoints.stream_paths))
        violation = PATH(f"{host.title} does not serve this path. One of its own ends in {served}.", received=shown)
        yield violation.about(host.name, f"The request goes to a path that {host.title} does not serve")
    elif said.missing_parameter:
        violation = PATH(f"{host.title} needs the parameter `{said.missing_parameter}` here.", received=shown)
        yield violation.about(f"{host.name}.parameter", f"The request lacks `{said.missing_parameter}`")
    elif (wanted := host.endpoints.key_headers) and vendors_header in headers and headers.keys().isdisjoint(wanted):
        violation = PATH(f"The key is in {vendors_header}, and {host.title} reads {' or '.join(wanted)}.")
        yield violation.about(f"{host.name}.key", f"The key is in a header that {host.title} does not read")


def _check_envelope(host: Host, body: JsonObject) -> Iterator[Violation]:
    if host.envelope is None:
        return
    for key, value in host.envelope.members.items():
        if body.get(key) != value:
            place = f"/{key}" if key in body else ""
            violation = ENVELOPE(f"{host.title} needs `{key}` to be {value!r}.", received_at=place)
            violation = violation._replace(received=body[key]) if key in body else violation
            yield violation.about(f"{host.name}.{key}", f"`{key}` is not as {host.title} needs it")
    for key in filter(body.__contains__, host.envelope.without):
        message = f"{host.title} takes `{key}` from the path, and refuses it in the body."
        violation = ENVELOPE(message, received=body[key], received_at=f"/{key}")
        yield violation.about(f"{host.name}.{key}", f"`{key}` is sent in the body to {host.title}")
