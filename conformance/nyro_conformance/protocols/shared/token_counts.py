"""Counts whose body is a request for an answer, less the members that only shape the answer."""

from collections.abc import Collection

from nyro_ir.jsonio import JsonObject


def without_members(body: JsonObject, members: Collection[str]) -> JsonObject:
    return {key: value for key, value in body.items() if key not in members}


def refused_members(body: JsonObject, members: Collection[str]) -> dict[str, str]:
    return {f"/{key}": f"A count takes no `{key}`." for key in body if key in members}
