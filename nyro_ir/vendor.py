"""What belongs to one protocol alone: the base of its Ext, its vendor's tools, and the vendor bag."""

from typing import ClassVar, final

from nyro_ir.jsonio import JsonObject
from nyro_ir.node import Node
from nyro_ir.protocol import Protocol


@final
class HostedTool(Node):
    """A tool that the vendor defines, as written. `position` counts the request's `tools` that stand before it."""

    spec: JsonObject
    position: int = 0


class Ext(Node, tag_field="protocol"):
    """The base of the Ext types, each of which is in its protocol's folder."""

    owner: ClassVar[Protocol]

    def hosted_tools(self) -> list[HostedTool]:
        """The Ext's list of its vendor's tools, not a copy of it."""
        raise NotImplementedError


class VendorExtensions(Node):
    """The bag: values that are replayed unread, and only to the protocol that they came from."""

    protocol: Protocol | None = None
    """Where the whole request or response was decoded from. None is authored IR."""
    passthrough_safe: JsonObject = {}
    ingress: dict[str, str] = {}
    """What was read beside the body: a header that has a homing row, and a path that is not the usual one."""
