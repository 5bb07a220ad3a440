"""Which protocol an entry speaks: by what the file states, then by the path, then by the bodies."""

from collections.abc import Callable, Mapping
from typing import Any

from nyro_conformance.framing import parsed
from nyro_conformance.hosts.facts import Host
from nyro_conformance.hosts.table import host_at, host_named, host_of_body, host_of_domain
from nyro_conformance.pointers import dig, integer
from nyro_conformance.protocols.facts.recognition import Fit, Recognition
from nyro_conformance.protocols.registry import protocol_at, spec_of, specs
from nyro_conformance.protocols.side_calls import count_at, counted_prompt
from nyro_conformance.traffic.entries import Damage, Entry
from nyro_conformance.traffic.streams import read_any_stream
from nyro_ir.protocol import Protocol


def is_request_body(body: Any) -> bool:
    return bool(_request_protocols(body))


def error_protocol(body: Any, headers: Mapping[str, str]) -> Protocol | None:
    """None if the body is no error. Where protocols share an envelope, any of them will do."""
    if type(body) is not dict or _response_protocol(body):
        return None
    return next(iter(_best(lambda facts: facts.fits_error(headers, body))), None)


def recognise(entry: Entry, given: Protocol | None) -> Protocol | None:
    """None for traffic that is no call of a model. `given` decides wherever the file and the path do not."""
    path = entry.request.path if entry.request else ""
    if (host := host_at(path)) and host.envelope and _is_in_envelope(entry, host):
        return host.protocol
    by_path = protocol_at(path)
    if _is_count(entry, path) or (by_path is None and _is_other_api(path)):
        return None
    if entry.protocol:
        return entry.protocol
    if by_path and (not entry.others_expected or _is_telling(path, by_path)):
        return None if _is_other_api(path) else by_path
    body = parsed(entry.request.body) if entry.request else None
    if entry.others_expected:
        return _among_other_traffic(entry, body, by_path, given)
    return given or _shown_by_bodies(entry, body)


def recognise_count(entry: Entry) -> Protocol | None:
    """The protocol of a token count, which only its path shows."""
    if entry.request is None or (protocol := count_at(entry.request.path)) is None:
        return None
    if entry.others_expected:
        prompt = counted_prompt(protocol, entry.request)
        return protocol if prompt and spec_of(protocol).endpoints.turns_key in prompt.body else None
    return protocol


def _is_count(entry: Entry, path: str) -> bool:
    if count_at(path):
        return True
    if entry.reply is None or not entry.reply.is_success or protocol_at(path):
        return False
    body = parsed(entry.reply.body)
    keys = [spec.endpoints.token_count.count_key for spec in specs() if spec.endpoints.token_count]
    return not _response_protocol(body) and any(integer(body, key) is not None for key in keys)


def _is_in_envelope(entry: Entry, host: Host) -> bool:
    """A cloud serves other vendors' models at the same paths."""
    body = parsed(entry.request.body) if entry.request else None
    return host_of_body(host.protocol, body) is host or _request_protocols(body) == [host.protocol]


def recognise_host(entry: Entry, protocol: Protocol, given: str) -> Host | None:
    """By the name that is `given`, or else by the domain, the path or, where there is no path, the body."""
    if given and given != protocol:
        try:
            return host_named(protocol, given)
        except ValueError as error:
            raise Damage(str(error)) from None
    if host := host_of_domain(protocol, entry.domain):
        # A cloud may serve the protocol at its vendor's own path too.
        is_plain = host.envelope and entry.request and protocol_at(entry.request.path)
        return None if is_plain else host
    if entry.request is None:
        return None
    if not entry.request.path:
        return host_of_body(protocol, parsed(entry.request.body))
    host = host_at(entry.request.path)
    return host if host and host.protocol == protocol else None


def _is_telling(path: str, protocol: Protocol) -> bool:
    return "/v1/" in path or not spec_of(protocol).recognition.has_common_path


def _is_other_api(path: str) -> bool:
    return any(piece in path for spec in specs() for piece in spec.recognition.other_api_paths)


def _among_other_traffic(entry: Entry, body: Any, by_path: Protocol | None, given: Protocol | None) -> Protocol | None:
    if not is_request_body(body):
        return None
    if by_path and dig(body, "model"):
        return by_path
    # Token counts and embeddings are asked for with bodies like these, so the response has to bear it out.
    by_response = _shown_by_response(entry)
    if by_response is None:
        return None
    return given or by_response


def _shown_by_bodies(entry: Entry, request_body: Any) -> Protocol:
    if by_response := _shown_by_response(entry):
        return by_response
    candidates = _request_protocols(request_body)
    if len(candidates) > 1:
        raise Damage(f"this could be {' or '.join(candidates)}: say which with --protocol")
    if candidates:
        return candidates[0]
    if entry.reply and (by_error := error_protocol(parsed(entry.reply.body), entry.reply.headers)):
        return by_error
    raise Damage("neither a path nor the body shows a protocol: if this is a model's traffic, name one with --protocol")


def _shown_by_response(entry: Entry) -> Protocol | None:
    if entry.reply is None or not entry.reply.is_success:
        return None
    body = parsed(entry.reply.body)
    if type(body) is dict:
        return _response_protocol(body)
    return stream_protocol(entry.reply.body)


def stream_protocol(stream: bytes) -> Protocol | None:
    shown = (_response_protocol(event.payload) for event in read_any_stream(stream))
    return next(filter(None, shown), None)


def _response_protocol(body: Any) -> Protocol | None:
    if type(body) is not dict:
        return None
    return next(iter(_best(lambda facts: facts.fits_response(body))), None)


def _request_protocols(body: Any) -> list[Protocol]:
    # A response may repeat much of its request.
    if type(body) is not dict or _response_protocol(body):
        return []
    return _best(lambda facts: facts.fits_request(body))


def _best(fit_of: Callable[[Recognition], Fit]) -> list[Protocol]:
    fits = {spec.protocol: fit_of(spec.recognition) for spec in specs()}
    best = max(fits.values())
    if best is Fit.NONE:
        return []
    return [protocol for protocol, fit in fits.items() if fit is best]
