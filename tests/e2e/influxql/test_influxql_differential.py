"""Weft and InfluxDB get the same readings and the same generated queries, and must give the same answers.

WEFT_INFLUXQL_SEEDS=100 tries more seeds.
"""
import http.client
import json
import math
import os
from contextlib import closing
from urllib.parse import urlencode

import pytest

from benchmark.influx import Influx
from benchmark.sections import energy
from grafana_queries import START, Queries, Subqueries, readings
from harness import PATIENCE_SECONDS

QUERIES_A_SEED = {Queries: 400, Subqueries: 200}


@pytest.fixture(scope="module")
def influxd(tmp_path_factory):
    with Influx(tmp_path_factory.mktemp("influxd")) as server:
        yield server


def connect(server):
    return http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE_SECONDS)


def post(server, path, body, **parameters):
    """The status and JSON of an answer from either kind of server."""
    with closing(connect(server)) as connection:
        kind = "application/x-www-form-urlencoded" if path == "/query" else "text/plain"
        connection.request("POST", f"{path}?{urlencode(parameters)}", body.encode(), {"Content-Type": kind})
        reply = connection.getresponse()
        return reply.status, json.loads(reply.read() or "null")


def ask(server, query, **parameters):
    """Sends InfluxQL as Grafana does."""
    return post(server, "/query", urlencode({"q": query}), **parameters)


def in_settled_order(row):
    """Rows of one time come in no promised order."""
    return [(0, round(cell, 6)) if isinstance(cell, (int, float)) else (1, str(cell)) for cell in row]


def same_cell(ours, theirs):
    if {type(ours), type(theirs)} in ({float}, {int, float}):
        return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-9)
    return type(ours) is type(theirs) and ours == theirs


def regroup(result):
    """InfluxDB gives the last integral of each series after all the others, in no set order."""
    whole = {}
    for part in result.get("series", []):
        whole.setdefault(tuple(part.get("tags", {}).values()), part | {"values": []})["values"] += part["values"]
    result["series"] = [whole[tags] for tags in sorted(whole)]


def lump_gaps(ours, theirs):
    """InfluxDB books the area of a gap's empty buckets to the next, and drops it if that has no row."""
    for our_series, their_series in zip(ours.get("series", []), theirs["series"]):
        times, rows, area = {time for time, _ in their_series["values"]}, [], 0
        for time, part in our_series["values"]:
            area += part
            if time in times:
                rows.append([time, area])
                area = 0
        our_series["values"] = rows


def difference(ours, theirs):
    """The first way in which two results differ, if they do."""
    def outline(result):
        return result | {"series": [series | {"values": [row[0] for row in series["values"]]}
                                    for series in result.get("series", [])]}

    if outline(ours) != outline(theirs):
        texts = [json.dumps(outline(result), sort_keys=True) for result in (ours, theirs)]
        start = max(0, len(os.path.commonprefix(texts)) - 100)
        return "\n   InfluxDB: ".join(text[start:start + 250] for text in texts)
    for our_series, their_series in zip(ours.get("series", []), theirs.get("series", [])):
        for our_row, their_row in zip(*(sorted(series["values"], key=in_settled_order)
                                        for series in (our_series, their_series))):
            if len(our_row) != len(their_row) or not all(map(same_cell, our_row, their_row)):
                return f"{our_series.get('tags')} {our_row}\n   InfluxDB: {their_row}"
    return None


def load(weftd, influxd, lines):
    ask(influxd, 'DROP DATABASE "grafana"; CREATE DATABASE "grafana"')
    for server, part in (influxd, lines), (weftd, lines[:-1500]), (weftd, lines[-1500:]):
        if server is weftd:
            weftd.flush()  # So that some readings are in the stored tables, and some in memory.
        assert post(server, "/write", "\n".join(part), db="grafana") == (204, None)


@pytest.mark.parametrize("kind", QUERIES_A_SEED)
@pytest.mark.parametrize("seed", range(int(os.environ.get("WEFT_INFLUXQL_SEEDS", 2))))
def test_generated_queries_get_influxdbs_answers(weftd, influxd, kind, seed):
    load(weftd, influxd, readings(seed))
    queries = kind(seed)
    differences = []
    with_rows = 0
    for _ in range(QUERIES_A_SEED[kind]):
        query = queries.next()
        epoch = queries.choice([{"epoch": "ms"}, {"epoch": "ms"}, {"epoch": "ns"}, {}])
        (our_status, ours), (their_status, theirs) = (ask(server, query, db="grafana", **epoch)
                                                      for server in (weftd, influxd))
        assert (our_status, their_status) == (200, 200), f"{query}\n{ours}\n{theirs}"
        with_rows += "series" in theirs["results"][0]
        if "integral(" in query:
            regroup(*theirs["results"])
            lump_gaps(*ours["results"], *theirs["results"])
        if found := difference(*ours["results"], *theirs["results"]):
            differences.append(f"{query}\n   Weft:     {found}")
    assert not differences, f"{len(differences)} answers differ:\n" + "\n".join(differences[:10])
    assert with_rows > QUERIES_A_SEED[kind] * 0.75


def test_energy_panels_get_influxdbs_answers(weftd, influxd):
    days = 96  # The clocks go forward in them.
    load(weftd, influxd, "\n".join(energy.readings(days, step=1200)).splitlines())
    for panel, query in energy.statements(days).items():
        ours, theirs = (ask(server, query, db="grafana")[1]["results"][0] for server in (weftd, influxd))
        assert any(None not in row for row in theirs["series"][0]["values"]), panel
        assert difference(ours, theirs) is None, panel


def test_csv_is_influxdbs_byte_for_byte(weftd, influxd):
    load(weftd, influxd, readings(0) + [f"extremes,a\\ b=c\\,d small=1e-9,large=1e21,whole=19 {START}"])
    hour = f"WHERE time >= {START} AND time < {START} + 1h"
    for query in [f"SELECT * FROM trucks {hour} GROUP BY *", f'SELECT * FROM "°C" {hour} GROUP BY entity, floor',
                  f"SELECT max(pulses) FROM climate {hour} GROUP BY time(2m); SELECT v FROM nowhere; SHOW TAG KEYS",
                  f"SELECT sum(x) FROM (SELECT count(speed) AS x FROM trucks {hour} GROUP BY fleet)",
                  "SELECT * FROM extremes GROUP BY *", "SHOW SERIES", "SELECT v FROM nowhere"]:
        for parameters in {}, {"epoch": "s"}, {"chunked": "true", "chunk_size": 2}:
            target = "/query?" + urlencode({"q": query, "db": "grafana"} | parameters)
            answers = []
            for server in weftd, influxd:
                with closing(connect(server)) as connection:
                    connection.request("GET", target, headers={"Accept": "application/csv"})
                    reply = connection.getresponse()
                    answers.append((reply.status, reply.headers["Content-Type"], reply.read().decode()))
            assert answers[0] == answers[1], query
