"""python -m nyro_conformance.reference --port PORT --upstream URL"""

import argparse

from aiohttp import web

from nyro_conformance.reference.gateway import application

parser = argparse.ArgumentParser(description="Serve the reference gateway on loopback.")
parser.add_argument("--port", type=int, required=True)
parser.add_argument("--upstream", required=True, help="the base URL of an upstream that speaks all four protocols")
arguments = parser.parse_args()
web.run_app(application(arguments.upstream), host="127.0.0.1", port=arguments.port, access_log=None, shutdown_timeout=1)
