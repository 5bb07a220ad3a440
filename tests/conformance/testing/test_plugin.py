import subprocess
import sys

import httpx
import openai
import pytest
import respx
from anthropic import Anthropic, RateLimitError
from google import genai

CHAT = ("--nyro-route", "openai-chat:openai-*", "--nyro-case", "history/one-result", "--nyro-case", "text/hello")
HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture
def run_pytest(tmp_path):
    def run(*arguments, plugins=("--disable-plugin-autoload", "-p", "nyro-conformance", "-p", "xdist")):
        """Loading the other plugins would take a sixth of the time."""
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *plugins, *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=200)

    return run


def test_it_is_inert_unless_asked(run_pytest, tmp_path):
    test = "import sys\ndef test_light():\n    assert 'aiohttp' not in sys.modules and 'nyro_ir' not in sys.modules\n"
    (tmp_path / "test_mine.py").write_text(test)
    assert run_pytest(plugins=()).stdout.splitlines()[-1].startswith("1 passed")


def test_each_check_is_a_test_and_each_worker_has_its_own_gateway(run_pytest, relays):
    done = run_pytest("--nyro-target", relays.target("drops-results"), *CHAT, "-n", 2)
    assert done.stdout.splitlines()[-1].startswith("2 failed, 2 passed, 4 skipped")
    assert "request.tool-result.lost" in done.stdout
    assert (len(relays.started()), relays.survivors()) == (4, [])


def test_known_failures_are_xfailed(run_pytest, relays, tmp_path):
    (tmp_path / "k.toml").write_text('[[known]]\nrule = "request.tool-result.lost"\nreason = "Soon."')
    done = run_pytest("--nyro-target", relays.target("drops-results"), *CHAT, "--nyro-known", "k.toml")
    assert (done.returncode, "2 xfailed" in done.stdout) == (0, True)


def test_a_gateway_that_cannot_start_is_tried_once_and_fails_without_a_traceback(run_pytest, relays):
    done = run_pytest("--nyro-target", relays.target("crashes"), *CHAT)
    assert (done.returncode, "bad configuration" in done.stdout, "gateway.py" in done.stdout) == (1, True, False)
    assert len(relays.started()) == 2


def test_a_gateway_that_answers_401_to_all_fails(run_pytest, relays):
    target = relays.target("needs-key", tables='DOOR = "another-key"', routes=[])
    done = run_pytest("--nyro-target", target, *CHAT)
    assert (done.returncode, done.stdout.splitlines()[-1][:8], "api_key_env" in done.stdout) == (1, "8 failed", True)


@pytest.mark.parametrize("workers", [0, 2])
def test_a_run_in_which_every_check_is_skipped_fails(run_pytest, relays, workers):
    done = run_pytest("--nyro-target", relays.target("picky", routes=[]), *CHAT, "-n", workers)
    assert (done.returncode, "8 skipped" in done.stdout, "nothing could be checked" in done.stdout) == (1, True, True)


def test_the_fixture_serves_a_golden_answer_to_each_official_sdk(nyro_upstream):
    base = "http://127.0.0.1:9"
    nyro_upstream.serve("text/hello")
    chunks = openai.OpenAI(api_key="x", base_url=base).chat.completions.create(model="m", messages=HELLO, stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "Hello there."
    with genai.Client(api_key="x", vertexai=False, http_options={"base_url": base}) as google:
        assert google.models.generate_content(model="m", contents="Hello").text == "Hello there."
    nyro_upstream.serve("errors/rate-limit")
    with pytest.raises(RateLimitError):
        Anthropic(api_key="x", base_url=base, max_retries=0).messages.create(model="m", max_tokens=9, messages=HELLO)
    assert [call.protocol for call in nyro_upstream.calls] == ["openai-chat", "gemini", "anthropic"]


def test_the_fixture_lets_no_other_call_out(nyro_upstream):
    with pytest.raises(respx.models.AllMockedAssertionError):
        httpx.post("http://127.0.0.1:9/v1/embeddings")
