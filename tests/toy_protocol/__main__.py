"""The command line with the toy registered. `gateway FAULT ...` serves the reference gateway with it instead."""

import sys

from nyro_conformance import cli
from nyro_conformance.protocols import registry
from nyro_conformance.reference import __main__ as reference
from nyro_conformance.reference.messages import HttpResponse
from nyro_conformance.reference.translation import translate
from nyro_ir import codecs
from tests.toy_protocol.codec import CODEC
from tests.toy_protocol.spec import SPEC


async def hides_the_limit(call, send):
    response = await translate(call, send)
    return HttpResponse(response.status, response.headers, (await response.read()).replace(b'"full"', b'"done"'))


codecs.register(CODEC)
registry.register(SPEC)
if sys.argv[1] == "gateway":
    gateway = {"sound": translate, "faulty": hides_the_limit}[sys.argv[2]]
    del sys.argv[1:3]
    reference.main(gateway)
else:
    cli.main()
