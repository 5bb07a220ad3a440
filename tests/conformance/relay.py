"""A byte-for-byte relay that shares no code with the project: relay.py PORT UPSTREAM [FAULT]."""

import http.client
import json
import os
import re
import subprocess
import sys
import threading
import time
import zlib
from contextlib import nullcontext, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

PORT, UPSTREAM, FAULT = int(sys.argv[1]), sys.argv[2].removeprefix("http://"), "".join(sys.argv[3:])
SPECIAL = b"Oslo"
OF_ONE_HOP = {"host", "connection", "content-length", "transfer-encoding", "date", "server"}
requests, shunned_until, in_flight, one_at_a_time = count(), [0.0], [], threading.Lock()


class Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        if self.path.endswith(("/models", "/responses")):
            return self.relay(None)
        return self.answer(200, {}, [b"ok"])

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.close_connection = True
        in_flight.append(self)
        with (
            suppress(ConnectionError, http.client.HTTPException),
            one_at_a_time if FAULT == "queues" else nullcontext(),
        ):
            if (body := self.misbehave(body, next(requests))) is not None:
                self.relay(body)
        in_flight.remove(self)

    def relay(self, body):
        headers = {name: value for name, value in self.headers.items() if name.lower() not in OF_ONE_HOP}
        upstream = http.client.HTTPConnection(UPSTREAM)
        upstream.request(self.command, self.path, body, headers)
        with upstream.getresponse() as reply:
            if FAULT.startswith("cools-down") and reply.status >= 400:
                shunned_until[0] = time.monotonic() + float(FAULT.partition("=")[2])
            if FAULT == "retries" and reply.status >= 500 and "x-again" not in self.headers:
                self.headers["x-again"] = "yes"
                return self.relay(body)
            if FAULT == "garbles-overlap-in-silence" and reply.status == 400:
                return self.answer(502, {}, [b"the upstream failed"])
            kept = {name: value for name, value in reply.getheaders() if name.lower() not in OF_ONE_HOP}
            return self.answer(reply.status, kept, iter(reply.read1, b""))

    def misbehave(self, body, number):
        """The body to pass on, or None if the request has had its answer."""
        self.stall(body, number)
        if refusal := self.refusal_at_the_door() or self.refusal(body, number):
            return self.answer(*refusal)
        return self.damaged(body, number)

    def stall(self, body, number):
        if FAULT.startswith(("queues", "garbles-overlap")):
            time.sleep(0.3 if FAULT == "queues" else 0.05)
        if FAULT == "dies" and number > 4:
            os.write(1, f"out of memory, with {os.environ.get('RELAY_KEY')}\n".encode())
            os._exit(3)
        if (FAULT == "hangs" and number > 4) or (FAULT == "stalls" and SPECIAL in body):
            time.sleep(600)
        if (FAULT == "slips-once" and number == 2) or (FAULT == "never-ends-streams" and b'"stream":true' in body):
            self.answer = lambda *_: time.sleep(600)

    def refusal_at_the_door(self):
        if FAULT.startswith("gemini=") and "/models/" in self.path:
            return int(FAULT.partition("=")[2]), {}, [b"no"]
        if FAULT == "needs-key" and self.headers["authorization"] != f"Bearer {os.environ['DOOR']}":
            return 401, {}, [b"no"]
        if FAULT == "picky" and not (self.path.startswith("/edge/") and self.headers["api-key"] == "a-key-of-its-own"):
            return 401 if self.path.startswith("/edge/") else 404, {}, [b"no"]
        if time.monotonic() < shunned_until[0]:
            return 503, {}, [b'{"error": {"message": "cooling down", "type": "server_error"}}']
        return None

    def refusal(self, body, number):
        if FAULT.startswith("images=") and b"image" in body:
            error = b'{"type": "error", "error": {"type": "invalid_request_error", "message": "No."}}'
            return int(FAULT.partition("=")[2]), {"content-type": "application/json"}, [error]
        if FAULT == "warms-up" and number <= 2:
            return 502, {}, [b"no such model yet"]
        if FAULT == "echoes-key" and SPECIAL in body:
            return 500, {}, [f"{self.path} {self.headers}".encode()]
        return ABUSES[FAULT]() if FAULT in ABUSES and SPECIAL in body else None

    def damaged(self, body, number):
        if FAULT == "drops-results" and b'"tool_call_id"' in body:
            request = json.loads(body)
            request["messages"] = [message for message in request["messages"] if message["role"] != "tool"]
            return json.dumps(request).encode()
        if (FAULT.startswith("garbles-overlap") and len(in_flight) > 1) or f"garbles={number}" == FAULT:
            return re.sub(rb"nyro[0-9a-f]{16}", b"oops", body)
        if FAULT == "slips-once" and number == 2:
            return body.replace(SPECIAL, b"Bergen")
        if FAULT == "always-streams":
            return json.dumps(json.loads(body) | {"stream": True}).encode()
        if FAULT == "own-key":
            self.headers.replace_header("authorization", "Bearer known-only-to-the-gateway")
        return body

    def answer(self, status, headers, chunks):
        self.send_response(status)
        for name, value in (headers | {"transfer-encoding": "chunked"}).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass


def bomb():
    deflater = zlib.compressobj(wbits=31)
    return b"".join(deflater.compress(bytes(1 << 20)) for _ in range(80)) + deflater.flush()


ABUSES = {
    "own-key": lambda: (500, {}, [b"x" * 150 + b"known-only-to-the-gateway"]),
    "floods": lambda: (200, {}, (b"data: {}\n\n" * 100_000 for _ in range(10_000))),
    "drips": lambda: (200, {}, (time.sleep(0.1) or b" " for _ in range(10_000))),
    "babbles": lambda: (200, {}, [bytes(range(256)) * 10]),
    "redirects": lambda: (307, {"location": f"http://{UPSTREAM}/v1/chat/completions"}, []),
    "inflates": lambda: (200, {"content-encoding": "gzip"}, [bomb()]),
}

if __name__ == "__main__":
    worker = subprocess.Popen(["sleep", "600"])
    with open(os.environ["RELAY_PIDS"], "a") as pids:
        print(os.getpid(), worker.pid, file=pids)
    if FAULT == "crashes":
        sys.exit("bad configuration")
    if FAULT == "never-listens":
        time.sleep(600)
    ThreadingHTTPServer.request_queue_size = 128
    ThreadingHTTPServer(("127.0.0.1", PORT), Relay).serve_forever()
