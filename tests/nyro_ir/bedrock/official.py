"""botocore as Bedrock's official reader. No client is made, so nothing looks for credentials or a network."""

import re
from functools import cache
from types import SimpleNamespace

import botocore.session
from botocore.parsers import create_parser
from botocore.validate import ParamValidator


@cache
def operation(name):
    return botocore.session.Session().get_service_model("bedrock-runtime").operation_model(name)


def refusals(wire):
    shape = operation("ConverseStream" if wire.path.endswith("-stream") else "Converse").input_shape
    report = ParamValidator().validate({"modelId": "m", **wire.body}, shape)
    return report.generate_report().splitlines() + list(outside_the_model(wire.body, shape))


def outside_the_model(value, shape, pointer=""):
    """What the service model forbids and `ParamValidator` does not check: enums, patterns and maximums."""
    limits = shape.metadata
    if shape.type_name == "structure" and not shape.is_document_type:
        for key in value.keys() & shape.members.keys():
            yield from outside_the_model(value[key], shape.members[key], f"{pointer}/{key}")
    elif shape.type_name == "list":
        for index, item in enumerate(value):
            yield from outside_the_model(item, shape.member, f"{pointer}/{index}")
    elif value not in limits.get("enum", [value]) or not re.fullmatch(limits.get("pattern", "(?s).*"), str(value)):
        yield pointer
    if "max" in limits and (len(value) if isinstance(value, str | list | dict) else value) > limits["max"]:
        yield pointer


def parse_answer(wire):
    response = {"status_code": wire.status, "headers": wire.headers, "body": wire.content}
    return create_parser("rest-json").parse(response, operation("Converse").output_shape)


def parse_stream(data):
    """The events, as an iterator that raises at an exception's frame."""
    body = SimpleNamespace(stream=lambda: iter([data]))
    response = {"status_code": 200, "headers": {}, "body": body, "context": {"operation_name": "ConverseStream"}}
    return iter(create_parser("rest-json").parse(response, operation("ConverseStream").output_shape)["stream"])


def examples(shape):
    """Values of a shape that together have every member, every arm of a union and every word of an enum."""
    if shape.type_name == "list":
        return [[item] for item in examples(shape.member)]
    if shape.type_name == "map":
        return [{"key": item} for item in examples(shape.value)]
    if shape.type_name != "structure":
        plain = {"blob": "aGk=", "boolean": True, "float": 0.5, "double": 0.5, "integer": 7, "long": 7}
        by_name = {"S3Uri": "s3://bucket/key", "AccountId": "0" * 12}
        return shape.metadata.get("enum") or [by_name.get(shape.name) or plain.get(shape.type_name, "word")]
    if shape.is_document_type:
        return [{"type": "object"}]
    members = {key: examples(member) for key, member in shape.members.items()}
    if shape.is_tagged_union:
        return [{key: value} for key, values in members.items() for value in values]
    least = {key: members[key][0] for key in shape.required_members}
    return [least, *(least | {key: value} for key, values in members.items() for value in values)]
