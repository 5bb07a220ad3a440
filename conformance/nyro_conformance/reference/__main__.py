"""python -m nyro_conformance.reference --port PORT --upstream URL [--variant NAME]"""

import argparse

from aiohttp import web

from nyro_conformance.reference.server import application
from nyro_conformance.reference.variants import chooser

parser = argparse.ArgumentParser(description="Serve the reference gateway on loopback.")
parser.add_argument("--port", type=int, required=True)
parser.add_argument("--upstream", required=True, help="the base URL of an upstream that speaks all four protocols")
parser.add_argument("--variant", help="a faulty or benign variant to serve in its place")
arguments = parser.parse_args()
if chooser(arguments.variant)(None) is None:
    parser.error(f"there is no variant {arguments.variant!r}")
app = application(arguments.upstream, chooser(arguments.variant))
web.run_app(app, host="127.0.0.1", port=arguments.port, access_log=None, shutdown_timeout=1, handler_cancellation=True)
