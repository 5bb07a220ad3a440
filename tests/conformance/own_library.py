"""nyro_ir as a library. A run against it starts no process, and so takes a second less."""

import nyro_ir as ir
from nyro_conformance.harness.library import Library


def error(source, target, status, body):
    wire = ir.encode_error(target, ir.decode_error(source, status, body))
    return wire.status, wire.body


OURS = Library(
    "ours",
    lambda *message: ir.convert_request(*message).body,
    lambda *message: ir.convert_response(*message).body,
    ir.convert_stream,
    error,
)
IN_PROCESS = ("--target", f"python:{__name__}:OURS")
