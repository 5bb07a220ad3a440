"""What Chat's Ext has beyond that of Responses: a search that is asked for outside the list of tools."""

from nyro_ir.codecs.openai.bridges import OpenAIBridges


class ChatBridges(OpenAIBridges):
    forced_tool_fields = ("web_search_options",)
