"""The vendors' own SDKs on mock transports, so that nothing leaves the process."""

import os
from functools import cached_property
from types import SimpleNamespace
from unittest import mock

import anthropic
import boto3
import botocore.session
import httpx
import httpx2
import openai
from botocore.awsrequest import AWSResponse
from botocore.config import Config
from botocore.exceptions import ClientError
from google import genai

HELLO = [{"role": "user", "content": "Hello"}]
ASK_CLAUDE = {"model": "m", "max_tokens": 1, "messages": HELLO}
ASK_GEMINI = {"model": "m", "contents": "Hello", "config": {"automatic_function_calling": {"disable": True}}}
SDK_ERRORS = (openai.APIError, anthropic.APIError, genai.errors.APIError, ClientError)
_BASE_URL = "http://upstream.invalid"


def bedrock_client(url):
    """With made-up credentials, and with nothing from the user's files or from a metadata service."""
    session = botocore.session.Session(session_vars={"profile": (None, None, None, None)})
    for name in ("config_file", "credentials_file"):
        session.set_config_variable(name, os.devnull)
    config = Config(retries={"total_max_attempts": 1}, proxies={}, defaults_mode="legacy")
    with mock.patch.dict(os.environ, AWS_EC2_METADATA_DISABLED="true"):
        aws = boto3.Session("made-up", "made-up", region_name="us-east-1", botocore_session=session)
        return aws.client("bedrock-runtime", endpoint_url=url, config=config)


class MockedSdks:
    """Each client gets the reply that was last given to `serve`."""

    def __init__(self):
        self._reply = {}
        options = {"api_key": "unused", "base_url": _BASE_URL, "max_retries": 0}
        self.openai = openai.OpenAI(**options, http_client=self._client(httpx2))
        self.anthropic = anthropic.Anthropic(**options, http_client=self._client(httpx2))
        http_options = {"base_url": _BASE_URL, "httpx_client": self._client(httpx)}
        self.google = genai.Client(api_key="unused", vertexai=False, http_options=http_options)

    @cached_property
    def bedrock(self):
        def reply(request, **_):
            body = SimpleNamespace(stream=lambda: iter([self._reply["content"]]))
            return AWSResponse(request.url, self._reply["status_code"], self._reply["headers"], body)

        client = bedrock_client(_BASE_URL)
        client.meta.events.register("before-send", reply)
        return client

    def serve(self, content, form="sse", status=200):
        kind = "text/event-stream" if form == "sse" else "application/json"
        self._reply = {"status_code": status, "headers": {"content-type": kind}, "content": content}

    def _client(self, library):
        transport = library.MockTransport(lambda _: library.Response(**self._reply))
        return library.Client(transport=transport, trust_env=False)
