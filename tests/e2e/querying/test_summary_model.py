"""Dense readings, random changes and random buckets: summaries have to answer as the naive evaluator does."""
import json
import time

import pytest
from naive import Query
from test_query_model import SEEDS, SENSORS, SPAN, START, ZONES, Trial, a_meter_s_life
from test_summaries import MERGED

HOUR = 3600


class DenseTrial(Trial):
    """Its first hours give way to summaries in time, while the naive table keeps them."""

    def __init__(self, weftd, seed):
        super().__init__(weftd, seed)
        self.first_reading_time = 0
        self.summaries_read = 0

    def store(self, sensor, rows):
        lines = []
        for moment, values in rows:
            self.table.write(sensor, moment, values)
            fields = (f"{name}={json.dumps(value)}{'i' * (type(value) is int)}" for name, value in values.items())
            lines.append(f"readings,{sensor} {','.join(fields)} {moment}")
        self.weftd.write("\n".join(lines))

    def fill(self, sensor, period):
        draw = self.random
        start = START + draw.randrange(HOUR)
        outage = range(outage_start := start + draw.randrange(SPAN), outage_start + draw.choice([0, 600, 5000]))
        times = [moment for moment in range(start, START + SPAN - draw.randrange(HOUR), period) if moment not in outage]
        totals, total = [], 7300.0
        while len(totals) < len(times):
            totals += [total := total + draw.choice([0, 0.01, 0.25]) for _ in range(draw.randint(100, 400))]
            totals += [draw.choice([0.0, 65535.0, "unavailable"])] * draw.randint(1, 3)
            total = draw.choice([total, total, 0.0])
        columns = {"total": totals, "level": [draw.choice([draw.randint(-400, 400) / 10] * 9 + [2]) for _ in times]}
        if draw.random() < 0.5:
            columns["meter"] = a_meter_s_life(draw, len(times))
        self.store(sensor, [(moment, {name: cells[at] for name, cells in columns.items()})
                            for at, moment in enumerate(times)])

    def write(self):
        moment = self.random.randrange(max(START, self.first_reading_time + 2 * HOUR), START + SPAN)
        column = self.random.choice(["level", "total"])
        self.store(self.random.choice(SENSORS[:4]), [(moment, {column: self.random.choice([1, 7000.5, "off"])})])

    def delete(self):
        start = self.random.randrange(max(START, self.first_reading_time + 2 * HOUR), START + SPAN)
        parameters = {"sensor": self.some(SENSORS[:4], 2), "from": start, "to": start + self.random.choice([30, 900])}
        assert self.weftd.delete("/v1/readings", **parameters).json["deleted"] == self.table.delete(parameters)

    def summarise(self):
        self.first_reading_time = min(max(START, self.first_reading_time) + 2 * HOUR, START + 6 * HOUR)
        settings = {"retention": f"{int(time.time()) - self.first_reading_time - 5}s", "summary": {"every": "15m"}}
        self.weftd.put("/v1/tables/readings", settings, confirm=True).expect(200)
        assert self.weftd.rows(to=self.first_reading_time) == []

    def a_time(self):
        moment = START + self.random.randrange(SPAN)
        return moment - moment % 900 if moment < self.first_reading_time or self.random.random() < 0.3 else moment

    def a_query(self):
        pick = self.random.choice
        aggregates = self.some(MERGED, 3)
        # What a wandering column adds to `increase` depends on readings that a summary does not keep.
        columns = ["total"] if "increase" in aggregates and self.first_reading_time else sorted(self.table.columns)
        start, end = sorted([self.a_time(), self.a_time()])
        parameters = ({"agg": aggregates, "column": self.some(columns, 2), "order": pick(["time", "sensor"])}
                      | self.maybe(0.8, every=pick(["15m", "1h", "90m", "2h", "1d"]), tz=pick(ZONES))
                      | self.maybe(0.3, sensor=self.some(SENSORS[:4], 2)) | self.maybe(0.3, by=["site"])
                      | self.maybe(0.4, **{"from": start}) | self.maybe(0.4, to=end) | self.maybe(0.3, desc=True)
                      | self.maybe(0.2, fill=pick(["null", "previous", "linear"]), to=START + SPAN)
                      | self.maybe(0.2, fill_limit=pick(["20m", "2h"])))
        return parameters

    def ask(self):
        parameters = self.a_query()
        columns, rows = Query(self.table, parameters).readings(int(time.time()))
        self.check("/v1/readings", parameters, rows, columns)
        self.summaries_read += self.weftd.query(explain=True, **parameters)["summaries_read"]
        # Summaries keep every digit of these.
        parameters["agg"] = sorted({"count", *parameters["agg"]} - {"stddev", "integral", "twmean"})
        assert self.weftd.rows(**parameters) == self.weftd.rows(**parameters, via="by_sensor"), parameters


@pytest.mark.parametrize("seed", SEEDS)
def test_summaries_agree_with_a_naive_evaluator(start_weftd, seed):
    weftd = start_weftd("--memory", "64MiB")
    trial = DenseTrial(weftd, seed)
    for sensor, period in zip(SENSORS, [9, 30, 100, 700]):
        trial.fill(sensor, period)
    weftd.compact()
    steps = {trial.write: 3, trial.delete: 2, weftd.flush: 1, weftd.compact: 1, weftd.restart: 1, trial.ask: 16}
    for half in range(2):
        for step in trial.random.choices(list(steps), list(steps.values()), k=16):
            step()
        assert trial.summaries_read > 0
        trial.summarise()
        steps[trial.summarise] = 1
