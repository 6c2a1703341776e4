"""The SQL that someone who knows Weft's tables in ClickHouse would write for a question."""

from .datasets import sensor_id
from .questions import Question

NANOSECONDS = 10**9


def by_hand(question: Question, database: str) -> list[str]:
    """Statements that each give a row for each cell of the answer, and leave out overwritten and deleted cells."""
    keys = (f"tbl = 'default\\t{question.table}' AND time >= toInt64({question.start * NANOSECONDS}) "
            f"AND time < toInt64({question.end * NANOSECONDS})")
    if question.sensor:
        keys += f" AND sensor = '{sensor_id(question.sensor)}'"
    if question.latest:
        columns = "sensor, col, max(time), argMax(kind, time), argMax(num, time), argMax(bits, time)"
        rest = "GROUP BY sensor, col ORDER BY sensor"
    elif question.every:
        keys += f" AND col = '{question.column}'"
        columns = (f"intDiv(time, {question.every * NANOSECONDS}) AS bucket, sensor, "
                   "avg(if(kind = 1, num, toFloat64(toInt64(bits))))")
        rest = "GROUP BY bucket, sensor ORDER BY bucket, sensor"
    else:
        columns, rest = "time, sensor, col, kind, num, bits", "ORDER BY time, sensor"
    tables = ["by_sensor"] if question.sensor else ["by_sensor", "by_time"]
    statements = [f"SELECT {columns} FROM {database}.{table} FINAL PREWHERE {keys} WHERE kind != 0 {rest}"
                  for table in tables]
    if question.latest:  # Right only while no newest cell has been deleted.
        statements.append(
            "SELECT sensor, col, bitXor(reinterpretAsUInt64(reverse(substring(cell, 1, 8))), 0x8000000000000000), "
            "reinterpretAsUInt8(substring(cell, 18, 1)) AS kind, reinterpretAsUInt64(substring(cell, 19, 8)) "
            f"FROM (SELECT sensor, col, finalizeAggregation(newest) AS cell FROM {database}.series FINAL "
            f"WHERE tbl = 'default\\t{question.table}') WHERE kind != 0")
    return statements
