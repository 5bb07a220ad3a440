"""What Responses' Ext has beyond Chat's: namespaces of tools, and state that OpenAI keeps."""

from nyro_ir.bridges import declared_tools, is_namespace
from nyro_ir.codecs.openai.bridges import OpenAIBridges
from nyro_ir.codecs.openai_responses.ext import OpenAIResponsesExt
from nyro_ir.request import ToolSpec


class ResponsesBridges(OpenAIBridges):
    state_fields = ("previous_response_id", "conversation", "prompt")

    def tools(self, ext: OpenAIResponsesExt, declared: list[ToolSpec]) -> list[ToolSpec]:
        # The last first, so that the positions of the others stay true.
        for hosted in reversed(ext.builtin_tools):
            if is_namespace(hosted.spec):
                members = declared_tools(hosted.spec["tools"], hosted.spec["name"])
                declared = [*declared[: hosted.position], *members, *declared[hosted.position :]]
        return declared
