import jsonschema
import pytest

import nyro_ir as ir
from tests.nyro_ir import specification as spec
from tests.nyro_ir.test_blocks import ROWS
from tests.nyro_ir.traffic import CHAT, PROTOCOLS

DOCUMENTS = [
    *(spec.read_request(protocol, **fields) for protocol, fields, _ in ROWS),
    *(
        ir.decode_response(name, row.placed_in(spec.SMALLEST_ANSWERS[name]))
        for name in PROTOCOLS
        for row in spec.ANSWER_ROWS[name]
    ),
    ir.decode_error(CHAT, 429, {"error": {"message": "Slow.", "code": "c"}}, headers={"retry-after": "2"}),
]


@pytest.mark.parametrize("kind", [ir.AiRequest, ir.AiResponse, ir.AiError])
def test_the_json_form_meets_its_schema_and_is_read_back(kind):
    jsonschema.Draft202012Validator.check_schema(schema := ir.json_schema(kind))
    validator = jsonschema.Draft202012Validator(schema)
    documents = [document for document in DOCUMENTS if type(document) is kind]
    assert documents
    for document in documents:
        validator.validate(form := ir.to_json(document))
        assert ir.to_json(ir.from_json(kind, form)) == form


@pytest.mark.parametrize(
    ("form", "pointer"),
    [
        ({"format": 2}, "/format"),
        ({"messages": [{"role": "user", "content": [{"type": "text", "text": 5}]}]}, "/messages/0/content/0/text"),
        ({"messages": [{"role": "user", "content": [{"type": "video"}]}]}, "/messages/0/content/0/type"),
        ({"generation": {"temprature": 1}}, "/generation"),
    ],
)
def test_the_reader_and_the_schema_refuse_the_same_forms(form, pointer):
    with pytest.raises(ir.DecodeError) as raised:
        ir.from_json(ir.AiRequest, form)
    assert raised.value.pointer == pointer
    assert not jsonschema.Draft202012Validator(ir.json_schema(ir.AiRequest)).is_valid(form)


def test_defaults_are_left_out():
    assert ir.to_json(ir.AiError(ir.AiErrorKind.TIMEOUT)) == {"format": 1, "kind": "timeout"}
