"""Find stored readings by their devices' own keys."""

from collections.abc import Mapping, Sequence

from sqlalchemy import JSON, Connection, bindparam, text

# As a subquery, it is one look into the index for each key, whatever the planner expects of a join.
_FOUND = """
    SELECT id FROM (
        SELECT (
            SELECT id FROM readings WHERE device_id = CAST(device.key AS BIGINT) AND key = one.value
        ) AS id
        FROM json_each(:keys) AS device, {elements}(device.value) AS one
    ) AS found WHERE id IS NOT NULL
"""
_QUERIES = {
    dialect: text(_FOUND.format(elements=elements)).bindparams(bindparam("keys", type_=JSON))
    for dialect, elements in (("sqlite", "json_each"), ("postgresql", "json_array_elements_text"))
}


def ids_by_key(connection: Connection, keys: Mapping[int, Sequence[str]]) -> list[int]:
    """`keys` are by the device's id. They go as one parameter, since thousands are slow to bind."""
    if not keys:
        return []
    return list(connection.scalars(_QUERIES[connection.dialect.name], {"keys": keys}).all())
