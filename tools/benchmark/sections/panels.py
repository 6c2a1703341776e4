"""The InfluxQL that Grafana's panels send, asked of Weft and of InfluxDB in the same words."""

from ..bench import Bench
from ..datasets import HOUR, START, Dataset
from ..influx import influxql_series, influxql_target
from ..questions import FLEET_END, Answer, disagreement
from ..report import INFLUX, WEFT, Beats, Row
from ..server import Server

SPEEDUP = 10
RUNS = 300
HALF_DAY = f"time >= {START * 1000}ms and time <= {FLEET_END * 1000 - 1}ms"

# {name} is a truck, {three} three of them, {hour} an hour and {all} the whole 12 hours.
PANELS = {
    "One truck, 12 h by minute": "SELECT mean(velocity) FROM readings WHERE \"name\"::tag = '{name}' AND {all} "
    "GROUP BY time(1m) fill(null)",
    "One truck, 12 h of raw values": "SELECT velocity, grade FROM readings WHERE \"name\"::tag = '{name}' AND {all}",
    "Three trucks, band by minute": "SELECT min(velocity), mean(velocity), max(velocity) FROM readings "
    'WHERE "name" =~ /^({three})$/ AND {all} GROUP BY time(1m), "name"::tag fill(null)',
    "Each fleet, 12 h by minute": "SELECT mean(velocity) FROM readings WHERE {all} "
    'GROUP BY time(1m), "fleet"::tag fill(null)',
    "All trucks as one, an hour by 10 s": "SELECT max(velocity) * 3.6 FROM readings WHERE {hour} "
    "GROUP BY time(10s) fill(previous)",
    "Every truck, hourly": 'SELECT mean(velocity) FROM readings WHERE {all} GROUP BY time(1h), "name"::tag fill(none)',
    "Last value of every truck": 'SELECT last(fuel_state) FROM "diagnostics" WHERE {all} GROUP BY "name"::tag',
    "95th percentile by model": "SELECT percentile(velocity, 95) FROM readings WHERE {hour} "
    'GROUP BY time(5m), "model"::tag fill(null)',
    "Rate of change of one fleet": "SELECT non_negative_derivative(mean(elevation), 1s) FROM readings "
    "WHERE \"fleet\"::tag = 'North' AND {all} GROUP BY time(1m) fill(null)",
    "Count over a threshold": "SELECT count(velocity) FROM readings WHERE velocity > 90 AND {all} "
    "GROUP BY time(10m) fill(0)",
}


def _statement(template: str, run: int, trucks: int) -> str:
    names = [f"truck_{(run * 7 + i) % trucks}" for i in range(3)]
    start = START + run * 7 % 12 * HOUR
    hour = f"time >= {start * 1000}ms and time <= {(start + HOUR) * 1000 - 1}ms"
    return template.format(name=names[0], three="|".join(names), hour=hour, all=HALF_DAY)


def _answer(server: Server, statement: str) -> Answer:
    return {
        (tuple(sorted(series.get("tags", {}).items())), column, time): value
        for series in influxql_series(server, statement)
        for time, *values in series["values"]
        for column, value in zip(series["columns"][1:], values)
        if value is not None
    }


def compare_panels(bench: Bench, data: Dataset, rows: list[tuple[Row, list[str]]]) -> None:
    """Times each row's statements on both servers, which must agree on the first."""
    first: dict[str, Answer] = {}
    for server in bench.servers(WEFT, INFLUX):
        with bench.attempt(server.name), server:
            bench.sender.post(server, data)
            server.flush()
            server.compact()
            for row, statements in rows:
                if not bench.wants(row.work):
                    continue
                with bench.attempt(row.work):
                    answer = _answer(server, statements[0])
                    if difference := disagreement(first.setdefault(row.work, answer), answer):
                        bench.report.fail(f"{statements[0]}: {difference}")
                    targets = [influxql_target(statement) for statement in statements]
                    bench.report.record(row, server.name, bench.median_seconds(server, row.work, targets) * 1e3)


def panels(bench: Bench) -> None:
    """InfluxQL panel queries on the truck fleet"""
    recipe = bench.fleet_recipe()
    rows = []
    for work, template in PANELS.items():
        names_its_trucks = "{name}" in template or "{three}" in template
        row = Row(work, "ms", Beats(SPEEDUP, INFLUX), grows_with_scale=not names_its_trucks)
        rows.append((row, [_statement(template, run, recipe.sensors) for run in range(RUNS)]))
    compare_panels(bench, bench.datasets.get(recipe), rows)
