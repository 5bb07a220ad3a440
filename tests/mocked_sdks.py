"""The vendors' own SDKs on mock transports, so that nothing leaves the process."""

import anthropic
import httpx
import httpx2
import openai
from google import genai

HELLO = [{"role": "user", "content": "Hello"}]
ASK_CLAUDE = {"model": "m", "max_tokens": 1, "messages": HELLO}
ASK_GEMINI = {"model": "m", "contents": "Hello", "config": {"automatic_function_calling": {"disable": True}}}
SDK_ERRORS = (openai.APIError, anthropic.APIError, genai.errors.APIError)
_BASE_URL = "http://upstream.invalid"


class MockedSdks:
    """Each client gets the reply that was last given to `serve`."""

    def __init__(self):
        self._reply = {}
        options = {"api_key": "unused", "base_url": _BASE_URL, "max_retries": 0}
        self.openai = openai.OpenAI(**options, http_client=self._client(httpx2))
        self.anthropic = anthropic.Anthropic(**options, http_client=self._client(httpx2))
        http_options = {"base_url": _BASE_URL, "httpx_client": self._client(httpx)}
        self.google = genai.Client(api_key="unused", vertexai=False, http_options=http_options)

    def serve(self, content, form="sse", status=200):
        kind = "text/event-stream" if form == "sse" else "application/json"
        self._reply = {"status_code": status, "headers": {"content-type": kind}, "content": content}

    def _client(self, library):
        transport = library.MockTransport(lambda _: library.Response(**self._reply))
        return library.Client(transport=transport, trust_env=False)
