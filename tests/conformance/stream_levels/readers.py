"""The official SDKs on streams: by plain iteration, and with the helper that accumulates an answer.

Each gives {"value": JSON} or {"raised": text}. Their transports are mocks, so nothing leaves a process.
"""

import json
import os
import shutil
import subprocess
import warnings
from base64 import b64encode
from pathlib import Path

from nyro_ir.protocol import ANTHROPIC, CHAT, GEMINI, RESPONSES
from tests.mocked_sdks import ASK_CLAUDE, ASK_GEMINI, HELLO, MockedSdks


def _json(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True, warnings=False)


def _content(block):
    return block.text if block.type == "text" else json.dumps(getattr(block, "input", None))


def _all(events):
    return [_json(event) if hasattr(event, "model_dump") else event for event in events]


class PythonSdks(MockedSdks):
    def read(self, protocol, body):
        ways = {
            CHAT: (self._chat_chunks, self._completion),
            RESPONSES: (self._response_events, self._response),
            ANTHROPIC: (self._message_events, self._message),
            GEMINI: (self._gemini_chunks, self._history),
        }
        plain, helper = ways[protocol]
        return {"plain": self._try(plain, body), "helper": self._try(helper, body)}

    def _try(self, read, body):
        self.serve(body)
        try:
            with warnings.catch_warnings(action="ignore"):
                return {"value": read()}
        except Exception as error:
            return {"raised": repr(error)}

    def _chat_chunks(self):
        return _all(self.openai.chat.completions.create(model="m", messages=HELLO, stream=True))

    def _completion(self):
        with self.openai.chat.completions.stream(model="m", messages=HELLO) as stream:
            # The final completion raises at a token limit, however valid the stream.
            return _json(stream.until_done().current_completion_snapshot)

    def _response_events(self):
        return _all(self.openai.responses.create(model="m", input="Hello", stream=True))

    def _response(self):
        with self.openai.responses.stream(model="m", input="Hello") as stream:
            return _json(stream.get_final_response())

    def _message_events(self):
        return _all(self.anthropic.messages.create(**ASK_CLAUDE, stream=True))

    def _message(self):
        with self.anthropic.messages.stream(**ASK_CLAUDE) as stream:
            stopped = [_content(event.content_block) for event in stream if event.type == "content_block_stop"]
            return {**_json(stream.get_final_message()), "stopped": stopped}

    def _gemini_chunks(self):
        return _all(self.google.models.generate_content_stream(**ASK_GEMINI))

    def _history(self):
        session = self.google.chats.create(model="m", config=ASK_GEMINI["config"])
        list(session.send_message_stream("Hello"))
        return _all(session.get_history()[1:])


def install_node_sdks(folder, versions):
    """npm leaves the packages alone if they are there already."""
    (folder / "package.json").write_text(json.dumps({"dependencies": versions}))
    flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--prefer-offline", "--silent"]
    subprocess.run(["npm", "install", *flags], cwd=folder, check=True, timeout=300)


def read_with_node(folder, streams):
    return run_node(folder, "read.mjs", [[protocol, b64encode(body).decode()] for protocol, body in streams])


def run_node(folder, script, inputs):
    """One process reads them all. It has no environment in which to find a key or a host."""
    done = subprocess.run(
        [shutil.which("node"), Path(__file__).with_name(script)],
        cwd=folder,
        env={"PATH": os.environ["PATH"], "HOME": str(folder)},
        input=json.dumps(inputs).encode(),
        capture_output=True,
        timeout=60,
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)
