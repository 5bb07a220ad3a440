"""What Responses' Ext has beyond Chat's: namespaces of tools, and state that OpenAI keeps."""

from collections.abc import Iterator
from typing import Any

from nyro_ir.bridges import declared_tools, is_namespace, member
from nyro_ir.codecs.openai.bridges import OpenAIBridges
from nyro_ir.codecs.openai_responses.ext import OpenAIResponsesExt
from nyro_ir.content import Opaque
from nyro_ir.request import AiRequest, ToolSpec


class ResponsesBridges(OpenAIBridges):
    state_fields = ("previous_response_id", "conversation", "prompt")

    def tools(self, ext: OpenAIResponsesExt, declared: list[ToolSpec]) -> list[ToolSpec]:
        # The last first, so that the positions of the others stay true.
        for hosted in reversed(ext.builtin_tools):
            if is_namespace(hosted.spec):
                members = declared_tools(hosted.spec["tools"], hosted.spec["name"])
                declared = [*declared[: hosted.position], *members, *declared[hosted.position :]]
        return declared

    def tools_in_turns(self, request: AiRequest) -> list[ToolSpec]:
        tools: list[ToolSpec] = []
        for message in request.messages:
            for block in message.content:
                if type(block) is Opaque and block.data.get("type") == "additional_tools":
                    tools += _client_tools(member(block.data, "tools", list) or [])
        return tools


def _client_tools(specs: list[Any]) -> Iterator[ToolSpec]:
    for spec in specs:
        if member(spec, "type", str) in ("function", "custom"):
            yield from declared_tools([spec], None)
        elif type(spec) is dict and is_namespace(spec):
            yield from declared_tools(spec["tools"], spec["name"])
