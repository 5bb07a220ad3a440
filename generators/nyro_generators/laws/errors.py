"""An error means the same in every protocol."""

import nyro_ir as ir
from nyro_generators.laws.reading import require, tags
from nyro_generators.registry import sampled_protocols, samples_of
from nyro_generators.wire.errors import Error
from nyro_ir import AiErrorKind as Kind
from nyro_ir import Protocol


def kinds_alike(kind: Kind, target: Protocol) -> set[Kind]:
    """The kinds that a protocol cannot tell from this one."""
    merged = {Kind.UNEXPECTED_EOF: Kind.SERVER_ERROR, **samples_of(target).errors.merged_kinds}
    return {kind, merged.get(kind, kind)}


def errors_are_classified(error: Error) -> None:
    """An error decodes to the kind that its form means, with its delay."""
    decoded = _decoded(error)
    require((decoded.kind, decoded.retry_after) == (error.kind, error.retry_after), f"it is {error.kind}", decoded)


def error_kinds_survive(error: Error) -> None:
    """The kind, whether to retry, when, and the message reach every protocol."""
    source = _decoded(error)
    for target in sampled_protocols():
        wire = ir.encode_error(target, source)
        arrived = ir.decode_error(target, wire.status, wire.content, headers=wire.headers)
        require(arrived.kind in kinds_alike(error.kind, target), f"{error.kind} changed toward {target}", wire)
        require(arrived.is_retryable == error.kind.is_retryable, f"retrying changed toward {target}", wire)
        # A header may have only whole seconds.
        rounded_up_by = (arrived.retry_after or 0) - (source.retry_after or 0)
        require(0 <= rounded_up_by < 1, f"the delay changed toward {target}", wire.headers)
        has_message = all(tag in arrived.message for _, tag in tags(source.message))
        require(has_message, f"the message did not reach {target}", wire)


def _decoded(error: Error) -> ir.AiError:
    return ir.decode_error(error.protocol, error.status, error.body, headers=error.headers)
