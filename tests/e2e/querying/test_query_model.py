"""Random changes and random queries, checked against a naive evaluator. A seed reproduces any failure."""
import json
import os
import random
import time
from collections import Counter

import pytest
from naive import HOLDS, Query, Table, family_of

SEEDS = range(*map(int, os.environ.get("WEFT_SEEDS", "0:6").split(":")))
START = 1729972800  # 2024-10-26T20:00Z, five hours before Europe's clocks go back.
SPAN = 10 * 3600
QUIET_HOUR = range(START + 2 * 3600, START + 3 * 3600)  # No reading is in it, so a retention can end there.
SENSORS = [f"id={number},site={site}" for number, site in enumerate("nnsnsw")] + ["id=9"]
COLUMNS = ["level", "meter", "total", "state", "diag:volts", "diag:code", "log:note"]
AGGREGATES = ["count", "min", "max", "sum", "mean", "first", "last", "stddev", "median", "p10", "p99.9", "twmean",
              "integral", "increase", "duration", "changes", "circmean"]
ZONES = ["UTC", "Europe/Warsaw", "Asia/Kathmandu", "America/St_Johns"]
FILTERS = [("level", ">", 0), ("level", "<=", 12.5), ("meter", "!=", 100), ("state", "=", "on"), ("state", ">", "idle"),
           ("diag:code", "=", 2), ("diag:volts", ">=", -3)]


def same(got, wanted):
    if isinstance(wanted, list):
        return isinstance(got, list) and len(got) == len(wanted) and all(map(same, got, wanted))
    if isinstance(got, bool) != isinstance(wanted, bool):
        return False
    return got == wanted or isinstance(wanted, float) and got == pytest.approx(wanted, rel=1e-12, abs=1e-9)


def as_text(expression):
    if not isinstance(expression, tuple):
        return json.dumps(expression)
    name, *operands = expression[0], *map(as_text, expression[1:])
    return f"{name}({','.join(operands)})" if name.isalpha() else f"({name.join(operands)})"


def as_sent(parameters):
    return (parameters | {"filter": ["".join(map(str, each)) for each in parameters.get("filter", [])]}
            | {key: [f"{name}={as_text(expression)}" for name, expression in parameters[key]]
               for key in ("derive", "compute") if key in parameters})


def has_near_tie(scores):
    """Whether rounding could decide a ranking."""
    ranked = sorted(scores)
    return any(same(high + 0, float(low)) and (low != high or low % 1 != 0) for low, high in zip(ranked, ranked[1:]))


class Trial:
    def __init__(self, weftd, seed):
        self.weftd, self.random, self.table = weftd, random.Random(seed), Table()

    def maybe(self, chance, **parameters):
        return parameters if self.random.random() < chance else {}

    def some(self, items, most):
        return self.random.sample(items, self.random.randint(1, min(most, len(items))))

    def a_time(self):
        moment = START + self.random.randrange(0, SPAN, self.random.choice([1, 60, 600, 600]))
        return moment if moment not in QUIET_HOUR else self.a_time()

    def a_value(self, column, moment):
        draw = self.random
        if column == "total":
            return draw.choice([7000 + (moment - START) // 3600] * 8 + [0, 0, 6990.5, 65535, "unavailable"])
        if column == "meter":
            return draw.choice([draw.randint(95, 130)] * 6 + [draw.randint(0, 9), draw.randint(380, 520) / 4, "off"])
        if column in ("state", "log:note"):
            return draw.choice(["on", "idle", 'say "é",\\', "", True, False])
        return draw.choice([draw.randint(-400, 400) / 10, draw.uniform(-9, 9), draw.randint(0, 3)])

    def write(self):
        lines = []
        for _ in range(self.random.choice([1, 5, 40])):
            sensor, moment = self.random.choice(SENSORS), self.a_time()
            values = {column: self.a_value(column, moment) for column in self.some(COLUMNS[:len(sensor) // 2 + 2], 4)}
            if moment > max(self.table.oldest_kept.values(), default=0):
                self.table.write(sensor, moment, values)
                self.table.expire()
                fields = (f"{name}={json.dumps(value, ensure_ascii=False)}{'i' * (type(value) is int)}"
                          for name, value in values.items())
                lines.append(f"readings,{sensor} {','.join(fields)} {moment}")
        self.weftd.write("\n".join(lines))

    def configure(self):
        versions = self.random.choice([None, 1, 3, 8])
        expires = self.random.random() < 0.4
        retention = f"{int(time.time()) - QUIET_HOUR.start - 5}s" if expires else None
        families = {"log": {"max_versions": versions}, "diag": {"retention": retention}}
        before = self.table.count()
        self.table.max_versions = {"log": versions or 0}
        self.table.oldest_kept = {"diag": QUIET_HOUR.start} if expires else {}
        self.table.expire()
        lost, change = before - self.table.count(), ("/v1/tables/readings", {"families": families})
        assert self.weftd.put(*change, dry_run=True).expect(200).json == {"deleted": lost}
        self.weftd.put(*change).expect(400 if lost else 200, "confirm=true")
        self.weftd.put(*change, confirm=True).expect(200)

    def set_attribute(self):
        sensor, site = self.random.choice(sorted(self.table.attributes)), self.random.choice("ns")
        assert self.weftd.put(f"/v1/sensors/{sensor}", {"site": site}).status in (200, 204)
        self.table.attributes[sensor]["site"] = site

    def delete(self):
        parameters = self.selectors() | {"sensor": self.some(SENSORS, 2)} | self.maybe(0.2, dry_run=True)
        reply = self.weftd.delete("/v1/readings", **as_sent(parameters)).expect(200)
        assert reply.json["deleted"] == self.table.delete(parameters), parameters

    def selectors(self):
        columns = sorted(self.table.columns)
        patterns = sorted({family_of(column) + ":*" for column in columns})
        start, end = sorted([self.a_time(), self.a_time()])
        return (self.maybe(0.3, sensor=self.some(SENSORS + ["absent"], 3)) | self.maybe(0.1, prefix="id=1")
                | self.maybe(0.2, **{"tag.site": self.some("nsw", 2)})
                | self.maybe(0.7, column=self.some(columns + patterns, 3))
                | self.maybe(0.5, **{"from": start}) | self.maybe(0.5, to=end)
                | self.maybe(0.25, filter=self.some([each for each in FILTERS if each[0] in columns], 2)))

    def an_expression(self, names, operators, depth=2):
        if depth == 0 or self.random.random() < 0.2:
            return self.random.choice(names) if self.random.random() < 0.8 else self.random.choice([0, 2, 0.5])
        name = self.random.choice(operators)
        return name, *(self.an_expression(names, operators, depth - 1) for _ in range({"abs": 1, "if": 3}.get(name, 2)))

    def expressions(self, names, operators, new_names):
        made = []
        for name in new_names[:self.random.randint(1, len(new_names))]:
            made.append((name, self.an_expression(names + [name for name, _ in made], operators)))
        return made

    def selectors_that_derive(self):
        parameters = self.selectors()
        if self.random.random() < 0.35:
            operators = ["+", "-", "*", "/", ">", "abs", "if", "coalesce", "coalesce"]
            parameters["derive"] = self.expressions(sorted(self.table.columns), operators, ["z:y", "z:x"])
            names = [name for name, _ in parameters["derive"]]
            if "column" in parameters:
                parameters["column"] = self.some(names, 2) + parameters["column"][1:]
            if self.random.random() < 0.3:
                parameters["filter"] = parameters.get("filter", []) + [(names[-1], ">", 0)]
        return parameters

    def computing(self, names):
        """Aggregates agree only to within rounding, so these leave out what would make much of a little."""
        if not names or self.random.random() > 0.3:
            return {}
        return {"compute": self.expressions(names, ["+", "-", "abs", "coalesce"], ["p", "q"])}

    def a_query(self):
        pick = self.random.choice
        parameters = (self.selectors_that_derive() | self.maybe(0.4, desc=True)
                      | {"shape": pick(["rows", "narrow", "wide"]), "order": pick(["time", "sensor"])})
        if self.random.random() < 0.7:
            parameters |= (self.maybe(0.8, every=pick(["5m", "20m", "1h", "90m", "2h", "1d", "1w"]), tz=pick(ZONES))
                           | self.maybe(0.5, by=pick([["none"], ["site"], ["site"], ["site", "id"]]))
                           | self.maybe(0.25, **{pick(["top", "bottom"]): self.random.randint(1, 3)}))
            parameters |= self.maybe(0.5 * ("by" in parameters), combine=pick(["sum", "mean", "min", "max", "count"]))
            parameters |= self.maybe(0.9 if "every" in parameters else 1, agg=self.some(AGGREGATES, 4))
        if "agg" in parameters or "every" in parameters or parameters["shape"] == "wide":
            parameters |= self.maybe(0.6, fill=pick(["null", "previous", "previous", "linear", "linear", "-1.5"]))
            parameters |= self.maybe(0.3, fill_limit=pick(["10m", "2h"]))
        if HOLDS & set(parameters.get("agg", [])) and parameters.get("fill") == "previous":
            parameters.setdefault("to", START + SPAN)  # Or the answer would grow with the clock.
        return parameters

    def all_pages(self, path, sent, most_rows, columns=None):
        page = self.weftd.query(path, **sent)
        assert columns is None or page["columns"] == columns, sent
        got = page["rows"]
        while page["next"]:
            assert len(page["rows"]) == sent["limit"] and len(got) < most_rows, sent
            page = self.weftd.query(path, **sent, cursor=page["next"])
            got = got + page["rows"]
        return got

    def check(self, path, parameters, rows, columns=None):
        sent = as_sent(parameters) | {"epoch": "s"} | self.maybe(0.5, limit=self.random.randint(1, 3) + len(rows) // 3)
        got = self.all_pages(path, sent, len(rows), columns)
        if not same(got, rows):
            differing = next((pair for pair in zip(got, rows) if not same(*pair)), (len(got), len(rows)))
            pytest.fail(f"{path} {sent}: got {differing[0]}, wanted {differing[1]}")

    def ask(self):
        parameters = self.a_query()
        query, now = Query(self.table, parameters), int(time.time())
        if {"top", "bottom"} & set(parameters) and has_near_tie(query.scores(now).values()):
            return
        columns, rows = query.readings(now)
        if compute := self.computing(query.names):
            parameters |= compute
            columns, rows = Query(self.table, parameters).readings(now)
        for via in ("by_sensor", "by_time", self.random.choice([[], "by_time"])):
            self.check("/v1/readings", parameters | {"via": via}, rows, columns)

    def ask_of_amounts(self):
        """Weft against itself: buckets add up, and are the same from wherever and however they are read."""
        pick = self.random.choice
        query = (as_sent(self.selectors()) | {"agg": ["increase", "integral", "twmean", "duration", "changes"]}
                 | {"shape": "narrow", "epoch": "s"} | self.maybe(0.3, by="site") | self.maybe(0.3, fill_limit="25m")
                 | self.maybe(0.3, fill="previous", to=START + SPAN))

        def amounts(rows):
            totals = Counter()
            for _, group, column, value in rows:
                totals[group, column] += 0 if column.endswith(".twmean") else value or 0
            return {key: total for key, total in totals.items() if abs(total) > 1e-6}

        bucketed = query | {"every": pick(["7m", "20m", "1h", "1d"]), "tz": pick(ZONES)}
        rows = self.weftd.rows(**bucketed)
        assert amounts(rows) == pytest.approx(amounts(self.weftd.rows(**query)), rel=1e-9), bucketed
        if len({row[0] for row in rows}) > 1:
            start = pick([row[0] for row in rows if row[0] > rows[0][0]])
            sent = (bucketed | {"from": start, "order": pick(["time", "sensor"]), "limit": 1 + len(rows) // 4}
                    | self.maybe(0.5, desc=True))
            later = self.all_pages("/v1/readings", sent, len(rows))
            assert sorted(later) == sorted(row for row in rows if row[0] >= start), sent

    def ask_of_edges(self):
        parameters = self.selectors_that_derive()
        self.check("/v1/sensors", parameters, Query(self.table, parameters).sensor_list())
        parameters |= self.maybe(0.5, versions=self.random.choice([1, 2, 5]))
        parameters |= (self.maybe(0.3, order="time") | self.maybe(0.3, desc=True)
                       | self.maybe(0.3, via=self.random.choice(["by_sensor", "by_time"])))
        if "versions" not in parameters:
            parameters |= self.computing(Query(self.table, parameters).columns)
        rows = Query(self.table, parameters).latest()
        if "order" in parameters:
            rows.sort(key=lambda row: row[0])
        self.check("/v1/latest", parameters, rows[::-1] if "desc" in parameters else rows)


@pytest.mark.parametrize("seed", SEEDS)
def test_both_stored_tables_agree_with_a_naive_evaluator(start_weftd, seed, steps_taken=150):
    weftd = start_weftd("--memory", "64MiB")
    trial = Trial(weftd, seed)
    while len(trial.table.attributes) < 3 or "level" not in trial.table.columns:
        trial.write()
    steps = {trial.write: 14, weftd.flush: 4, weftd.compact: 1, weftd.restart: 1, trial.delete: 3, trial.configure: 2,
             trial.set_attribute: 1, trial.ask: 30, trial.ask_of_amounts: 6, trial.ask_of_edges: 5}
    for step in trial.random.choices(list(steps), list(steps.values()), k=steps_taken):
        step()


def a_meter_s_life(draw, count):
    """Climbs and idle spells, with all that goes wrong in between."""
    values, total = [], draw.choice([0, 7300])
    while len(values) < count:
        pace, length = draw.choice([0, 0.01, 0.25, 3]), draw.choice([1, 2, 3, 4, 12, 59, 61, 80])
        for _ in range(draw.choice([1, 2, 5, 30])):
            values.append(total := total + pace * draw.randint(0, 2))
        mishap = draw.choice(["unavailable", 0, 0, total * 0.97, total + 600, total / 3, None])
        if mishap is None:
            total = draw.choice([0, 0, 2, 7300])
        else:
            values += [mishap] * (length if draw.random() < 0.3 else draw.randint(1, 3))
    return values[:count]


@pytest.mark.parametrize("seed", SEEDS)
def test_long_lived_meters_agree_with_a_naive_evaluator(start_weftd, seed):
    weftd = start_weftd("--memory", "64MiB")
    trial = Trial(weftd, seed)
    for sensor in SENSORS[:3]:
        times = sorted(trial.random.sample(range(START, START + SPAN), 700))
        readings = list(zip(times, a_meter_s_life(trial.random, len(times))))
        for moment, value in readings:
            trial.table.write(sensor, moment, {"meter": value, "level": moment % 7})
        for part in readings[:250], readings[250:]:
            weftd.flush()
            weftd.write("\n".join(f"readings,{sensor} meter={json.dumps(value)},level={moment % 7} {moment}"
                                  for moment, value in part))
    for _ in range(12):
        query = trial.selectors() | {"agg": ["increase"], "every": "5m"} | trial.maybe(0.5, desc=True)
        trial.check("/v1/readings", query, Query(trial.table, query).readings(int(time.time()))[1])
        trial.ask_of_amounts()
