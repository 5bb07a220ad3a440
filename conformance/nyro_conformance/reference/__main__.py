"""python -m nyro_conformance.reference --port PORT --upstream URL"""

import argparse
import gc

from aiohttp import web

from nyro_conformance.reference.messages import Gateway
from nyro_conformance.reference.server import application
from nyro_conformance.reference.side_calls import answer_side_call
from nyro_conformance.reference.translation import translate


def main(gateway: Gateway, side_gateway: Gateway = answer_side_call) -> None:
    parser = argparse.ArgumentParser(description="Serve the reference gateway on loopback.")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--upstream", required=True, help="the base URL of an upstream that speaks every protocol")
    arguments = parser.parse_args()
    # As in the command line: parsed JSON has no cycles to look for, and the modules stay until the end.
    gc.set_threshold(20_000)
    gc.freeze()
    app = application(arguments.upstream, gateway, side_gateway)
    web.run_app(
        app, host="127.0.0.1", port=arguments.port, access_log=None, shutdown_timeout=1, handler_cancellation=True
    )


if __name__ == "__main__":
    main(translate)
