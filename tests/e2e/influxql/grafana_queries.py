"""Makes readings, and the queries that Grafana's editor and panels would send about them, from a seed.

It keeps clear of the differences that docs/grafana.md lists, and of questions that InfluxDB answers by chance.
"""
import random
from dataclasses import dataclass
from datetime import datetime, timezone

SECOND = 10**9
HOUR = 3600 * SECOND
# A Friday. The three days from it lie in one of InfluxDB's shards, and Europe's clocks go back on the third.
START = int(datetime(2024, 10, 25, tzinfo=timezone.utc).timestamp()) * SECOND
END = START + 72 * HOUR


@dataclass
class Measurement:
    name: str
    sensors: list  # The tags of each.
    floats: list
    integers: list
    others: list
    period: int
    in_step: bool  # Whether its sensors report at the same instants.

    @property
    def numbers(self):
        return self.floats + self.integers

    @property
    def tags(self):
        return sorted({key for tags in self.sensors for key in tags})

    def values_of(self, key):
        return sorted({tags[key] for tags in self.sensors if key in tags})


TRUCKS = Measurement("trucks", [
    {"fleet": "South", "model": "F-150", "name": "truck_3"}, {"fleet": "North", "model": "G 2000", "name": "truck_7"},
    {"fleet": "South", "model": "G 2000", "name": "truck_1"}, {"fleet": "West", "model": "F-150", "name": "truck_5"},
    {"fleet": "North", "model": "H.2", "name": "truck_2"}, {"fleet": "East", "model": "H.2", "name": "truck_9"},
], ["speed", "fuel"], ["load"], ["state", "moving"], 600 * SECOND, True)
CLIMATE = Measurement("climate", [{"sensor": name} for name in ("789", "790", "attic", "cellar/2")],
                      ["temperature", "dew point"], ["pulses"], ["state"], 420 * SECOND, False)
CELSIUS = Measurement("°C", [{"domain": "sensor", "entity": "hall"}, {"domain": "sensor", "entity": "küche"},
                             {"domain": "weather", "entity": "roof", "floor": "3"}, {"entity": "shed"}],
                      ["value"], ["signal"], [], 900 * SECOND, False)
MEASUREMENTS = [TRUCKS, CLIMATE, CELSIUS]


def escaped(name):
    return name.replace(" ", "\\ ")


def readings(seed):
    """Lines with holes in them: single cells, hours of silence, and a field that one sensor never sends."""
    dice = random.Random(seed)
    lines = []
    for measurement in MEASUREMENTS:
        for number, tags in enumerate(measurement.sensors):
            series = measurement.name + "".join(f",{key}={escaped(value)}" for key, value in tags.items())
            silences = [dice.randrange(START, END) for _ in range(3)]
            for time in range(START, END - measurement.period, measurement.period):
                if any(0 <= time - silence < 3 * HOUR for silence in silences):
                    continue
                cells = {name: round(dice.uniform(-20, 100), 5) for name in measurement.floats}
                cells |= {name: f"{dice.randrange(-3, 12)}i" for name in measurement.integers}
                choices = {"state": ['"ok"', '"low"', '"off \\"line\\""'], "moving": ["true", "false"]}
                cells |= {name: dice.choice(choices[name]) for name in measurement.others}
                sent = [f"{escaped(name)}={value}" for name, value in cells.items()
                        if dice.random() < 0.9 and (name, number) not in (("fuel", 1), ("dew point", 2))]
                jitter = 0 if measurement.in_step else dice.randrange(60_000) * 10**7 // 2 + number * 10**6
                if sent:
                    lines.append(f"{series} {','.join(sent)} {time + jitter}")
    return lines


def regex_of(values):
    """As Grafana spells a dashboard variable."""
    quoted = ["".join("\\" + letter if letter in "./-" else letter for letter in value) for value in values]
    return f"/^{quoted[0]}$/" if len(values) == 1 else f"/^({'|'.join(quoted)})$/"


class Queries(random.Random):
    def next(self):
        self.measurement = self.choice(MEASUREMENTS)
        forms = {self.panel: 8, self.transformed_panel: 4, self.stat: 3, self.table: 3, self.transformed_readings: 2,
                 self.selector_with_row: 1, self.ranking: 1, self.distinct: 1, self.mode: 1, self.integral: 1,
                 self.wildcard: 2, self.editor: 3}
        return self.choices(list(forms), list(forms.values()))[0]()

    def maybe(self, chance, text):
        return text if self.random() < chance else ""

    def field(self, names=None):
        return f'"{self.choice(names or self.measurement.numbers)}"' + self.maybe(0.2, "::field")

    def tag_condition(self):
        key = self.choice(self.measurement.tags)
        values = self.measurement.values_of(key) + ["nobody"]
        test = self.choice([f"= '{self.choice(values)}'", f"{self.choice(['!=', '<>'])} '{self.choice(values + [''])}'",
                            f"=~ {regex_of(self.sample(values, self.randint(1, len(values))))}",
                            f"!~ {regex_of(self.sample(values, 1))}", "=~ /(?i)[A-O]/", "=~ /.*/"])
        return f'"{key}"{self.maybe(0.6, "::tag")} {test}'

    def field_condition(self):
        tests = [f"{self.field()} {self.choice(['<', '<=', '>', '>=', '!='])} {self.choice([3, 7, 5.5])}",
                 f"{self.field(self.measurement.integers)}{self.maybe(0.5, ' / 2')} = 4",
                 f"{self.field()} * 2 > {self.field()} - 1"]
        if "state" in self.measurement.others:
            tests += ["\"state\" = 'ok'", "\"state\" != 'low'", '"state" =~ /^o/']
        if "moving" in self.measurement.others:
            tests += ['"moving" = true', '"moving" = false']
        return self.choice(tests)

    def conditions(self, field_chance=0.3):
        def one():
            return self.field_condition() if self.random() < field_chance else self.tag_condition()

        return one() + "".join(self.choice([" AND ", " OR "]) + one() for _ in range(self.choice([0, 0, 1, 2])))

    def times(self, hours):
        first = self.randrange(START - HOUR, END - 3 * HOUR, self.choice([HOUR, 600 * SECOND, 10**6]))
        last = min(first + self.randint(1, hours) * HOUR, END - SECOND)
        dates = [datetime.fromtimestamp(time // SECOND, timezone.utc).strftime("'%FT%TZ'") for time in (first, last)]
        return self.choice([f"time >= {first // 10**6}ms and time <= {last // 10**6}ms"] * 3 + [
            f"time > {first // SECOND}s AND time < {last}", f"time >= {dates[0]} AND time < {dates[1]} - 1m"])

    def source(self, hours=12, field_chance=0.3):
        name = self.maybe(0.2, '"autogen".') + f'"{self.measurement.name}"'
        return f"FROM {name} WHERE {self.maybe(0.5, f'({self.conditions(field_chance)}) AND ')}{self.times(hours)}"

    def tags(self):
        keys = self.sample(self.measurement.tags, min(self.choice([0, 1, 1, 2]), len(self.measurement.tags)))
        return ["*"] if self.random() < 0.15 else [f'"{key}"{self.maybe(0.6, "::tag")}' for key in keys]

    def untied_tags(self):
        """A grouping in which no two readings of a series have one time."""
        return [self.choice(['"name"', "*"])] if self.measurement.in_step else self.tags()

    def interval(self):
        width = self.choice(["5m", "10m", "15m", "30m", "1h", "7m", "90s", "2h", "1h30m"])
        return [f"time({width}{self.maybe(0.1, self.choice([', 4m', ', -1m']))})"]

    def group_by(self, dimensions):
        return " GROUP BY " + ", ".join(dimensions) if dimensions else ""

    def fill(self):
        return self.choice(["", " fill(null)", " fill(null)", " fill(none)", " fill(0)", " fill(-7)", " fill(previous)",
                            " fill(linear)"])

    def order(self):
        return self.maybe(0.2, " ORDER BY time DESC")

    def limit(self):
        return self.maybe(0.2, f" LIMIT {self.choice([1, 3, 10, 40])}{self.maybe(0.4, ' OFFSET 2')}")

    def series_limit(self):
        """InfluxDB counts series that lack one of the tags in another order than it shows them."""
        chance = 0 if self.measurement is CELSIUS else 0.15
        return self.maybe(chance, f" SLIMIT {self.randint(1, 3)}{self.maybe(0.4, ' SOFFSET 1')}")

    def aggregate(self, also=()):
        name = self.choice(["mean", "mean", "min", "max", "sum", "count", "first", "last", "median", "spread",
                            "percentile", *also])
        return f"{name}({self.field()}{f', {self.choice([50, 75, 95, 99.9])}' if name == 'percentile' else ''})"

    def with_arithmetic(self, make):
        form = self.choice(["{a}"] * 8 + ["{a} * 2", "{a} / 100", "{a} * 9 / 5 + 32", "{a} - {b}", "({a} + {b}) / 2",
                                          "-{a}", "100 - {a}", "{a} * {b}"])
        return form.format(a=make(), b=make()) + self.maybe(0.3, f' AS "{self.choice(["a", "mean", "in °F"])}"')

    def several(self, make):
        return ", ".join(self.with_arithmetic(make) for _ in range(self.choice([1, 1, 2, 3])))

    def transformation(self, argument, also=()):
        return self.choice(["derivative({})", "derivative({}, 1m)", "non_negative_derivative({}, 1s)", "difference({})",
                            "non_negative_difference({})", "moving_average({}, 3)", "cumulative_sum({})",
                            "elapsed({}, 1s)", *also]).format(argument)

    def panel(self):
        if self.random() < 0.2:
            zone = self.choice(["Europe/Paris", "America/New_York", "Asia/Kolkata"])
            buckets = [f"time({self.choice(['1d', '1h', '30m', '12h', '6h'])})"]
            return (f"SELECT {self.several(self.aggregate)} {self.source(72)}{self.group_by(buckets + self.tags())}"
                    f"{self.choice(['', ' fill(none)', ' fill(previous)'])} tz('{zone}')")
        fill = self.fill()
        fields = self.several(lambda: self.aggregate([] if "previous" in fill else ["stddev"]))
        if self.measurement.others and self.random() < 0.2:
            other = self.field(self.measurement.others)
            fields = self.choice([f"last({other})", f"count({other})", 'first("state")'])
        return (f"SELECT {fields} {self.source()}{self.group_by(self.interval() + self.tags())}{fill}"
                f"{self.order()}{self.limit()}{self.series_limit()}")

    def transformed_panel(self):
        fields = self.several(lambda: self.transformation(self.aggregate(), ["cumulative_sum(difference({}))"]))
        fields += self.maybe(0.2, ", " + self.aggregate())
        return (f"SELECT {fields} {self.source()}{self.group_by(self.interval() + self.tags())}{self.fill()}"
                f"{self.order()}{self.limit()}")

    def stat(self):
        """With no interval, chance picks among equal percentiles, and among first or last readings of one time."""
        fields = self.several(lambda: self.aggregate(["stddev"]))
        if "percentile" in fields:
            fields += f", count({self.field()})"
        source = self.source(48) if self.random() < 0.8 else f'FROM "{self.measurement.name}"'
        tags = self.untied_tags() if "first" in fields or "last" in fields else self.tags()
        return f"SELECT {fields} {source}{self.group_by(tags)}{self.order()}{self.series_limit()}"

    def table(self):
        plain = self.several(self.field) + self.maybe(0.3, f', "{self.choice(self.measurement.tags)}"')
        fields = self.choice([plain, plain, "*", "*::field", "/e/", f"abs({self.field(self.measurement.floats)})"])
        limit = self.limit()
        tags = self.untied_tags() if limit else self.tags()
        return f"SELECT {fields} {self.source(3)}{self.group_by(tags)}{self.order()}{limit}{self.series_limit()}"

    def transformed_readings(self):
        fields = self.several(lambda: self.transformation(self.field()))
        return f"SELECT {fields} {self.source(4)}{self.group_by(self.untied_tags())}{self.order()}{self.limit()}"

    def selector_with_row(self):
        field = self.field(self.measurement.floats)
        selector = self.choice(["min({})", "max({})", "first({})", "last({})", "percentile({}, 80)"]).format(field)
        beside = self.choice([self.field(), f'"{self.choice(self.measurement.tags)}"', "*"])
        interval = self.interval() if self.random() < 0.4 else []
        return f"SELECT {selector}, {beside} {self.source()}{self.group_by(interval + self.untied_tags())}"

    def ranking(self):
        tag = self.maybe(0.4, f'"{self.choice(self.measurement.tags)}", ')
        field = self.field(self.measurement.floats if tag else None)
        interval = self.interval() if self.random() < 0.5 else []
        return (f"SELECT {self.choice(['top', 'bottom'])}({field}, {tag}{self.randint(1, 4)}) {self.source()}"
                f"{self.group_by(interval + self.tags())}")

    def distinct(self):
        call = f"distinct({self.field(self.measurement.integers + self.measurement.others)})"
        interval = self.interval() if self.random() < 0.5 else []
        return (f"SELECT {self.choice([call, f'count({call})'])} {self.source()}{self.group_by(interval + self.tags())}"
                f"{self.fill() if interval else ''}")

    def mode(self):
        """InfluxDB settles ties by chance in a bucket of more than twelve readings."""
        field = self.field(self.measurement.integers + self.measurement.others)
        return f"SELECT mode({field}) {self.source()} GROUP BY time({self.choice(['30m', '1h'])}), *"

    def integral(self):
        bucketed = self.random() < 0.6
        call = f"integral({self.field(self.measurement.floats if bucketed else None)}{self.maybe(0.5, ', 1h')})"
        interval = self.interval() if bucketed else []
        return f"SELECT {call} {self.source()}{self.group_by(interval + self.untied_tags())}"

    def wildcard(self):
        fields = self.choice(["mean(*)", "count(*)", "last(*)", 'sum(/l/) AS "total"', "derivative(mean(*), 1m)",
                              'max("speed"), min("value")', 'last("state")'])
        source = self.choice([f'"{self.measurement.name}"', "/c/", "/.*/", '"autogen"./^(trucks|climate)$/',
                              '"trucks", "°C"'])
        tags = self.choice([[], ["*"], ["/^(sensor|fleet)$/"], ['"name"']])
        return (f"SELECT {fields} FROM {source} WHERE {self.times(6)}{self.group_by(['time(1h)'] + tags)}"
                f"{self.choice(['', ' fill(none)'])}{self.order()}")

    def editor(self):
        source = self.maybe(0.7, f' FROM {self.maybe(0.3, "autogen.")}"{self.measurement.name}"')
        where = self.maybe(0.5, f" WHERE {self.conditions(field_chance=0)}")
        key = self.choice([f'= "{self.choice(self.measurement.tags)}"'] * 3 + ["=~ /e/", 'IN ("fleet", "entity")'])
        return self.choice([
            "SHOW measurements", 'SHOW RETENTION POLICIES on "grafana"', f"SHOW FIELD KEYS{source}",
            f"SHOW MEASUREMENTS WITH MEASUREMENT =~ /(?i){self.choice('ctx')}/ LIMIT {self.choice([1, 100])}",
            f"SHOW MEASUREMENTS WHERE \"{self.measurement.tags[0]}\" = "
            f"'{self.choice(self.measurement.values_of(self.measurement.tags[0]))}' LIMIT 100",
            f"SHOW TAG KEYS{source}{self.maybe(0.5, f' WHERE {self.times(12)}')}",
            f"SHOW TAG VALUES{source} WITH KEY {key}{where}{self.limit()}",
            f"SHOW TAG VALUES{source} WITH KEY {key}{where}", f"SHOW SERIES{source}{where}"])


class Subqueries(Queries):
    """Each subquery has the columns x and y, and the statement outside gets its time range from either."""

    def next(self):
        self.measurement = self.choice(MEASUREMENTS)
        forms = {self.of_buckets: 6, self.total_of_series: 5, self.of_readings: 3, self.of_stats: 3, self.inherited: 2,
                 self.side_by_side: 3, self.transformed_rows: 2, self.nested: 3, self.ranked: 2, self.wild: 1}
        return self.choices(list(forms), list(forms.values()))[0]()

    def whole_hours(self):
        first = START + self.randrange(0, 60, 2) * HOUR
        return f"time >= {first} AND time < {first + self.randrange(2, 12, 2) * HOUR}"

    def table_name(self, *conditions):
        conditions = [f"({self.conditions()})"] * (self.random() < 0.3) + [each for each in conditions if each]
        return f'FROM "{self.measurement.name}"' + (" WHERE " + " AND ".join(conditions) if conditions else "")

    def keys(self):
        return [f'"{key}"' for key in self.sample(self.measurement.tags, self.randint(1, len(self.measurement.tags)))]

    def width(self):
        return [f"time({self.choice(['10m', '15m', '30m', '1h'])})"]

    def wider(self):
        return [f"time({self.choice(['1h', '2h'])})"]

    def pair(self, make):
        forms = ["{a}"] * 4 + ["{a} * 2", "{a} - {b}", "{a} / 10.0 + 1"]
        return ", ".join(f"{self.choice(forms).format(a=make(), b=make())} AS {name}" for name in "xy")

    def one_call(self, make):
        """Where several series meet in one outside, InfluxDB joins the calls of a subquery by chance."""
        call = make()
        return f"{call} AS x, {self.choice(['20 - {}', '{} * {}', '{} / 4.0']).format(call, call)} AS y"

    def bucket_call(self):
        return self.aggregate() if self.random() < 0.7 else self.transformation(self.aggregate())

    def outer_aggregate(self, also=()):
        name = self.choice(["sum", "sum", "mean", "min", "max", "count", "median", "spread", *also])
        return f"{name}({self.choice('xy')})"

    def outer_where(self, times, keys=()):
        """The bounds lie between the values that rounding could put on either side."""
        tests = [f"{self.choice('xy')} {self.choice('<>')} 5.123456789", "(x > y + 0.000001 OR y < -0.000001)"]
        for key in keys:
            value = self.choice(self.measurement.values_of(key.strip('"')))
            tests += [f"{key} != '{value}'", f"({key} = '{value}' OR x > 30.123456789)"]
        conditions = [self.choice(tests)] * (self.random() < 0.35) + [times] * bool(times)
        return " WHERE " + " AND ".join(conditions) if conditions else ""

    def of_buckets(self):
        """InfluxDB fills and limits a subquery rightly only if it groups by no more tags than the statement outside."""
        keys = self.keys() if self.random() < 0.6 else []
        inner = (f"SELECT {self.pair(self.bucket_call)} {self.table_name(self.maybe(0.3, self.times(72)))}"
                 f"{self.group_by(self.width() + (keys if self.random() < 0.6 else []))}{self.fill()}{self.limit()}")
        where = self.outer_where(self.whole_hours())
        if self.random() < 0.4:
            fields = self.choice(["x", "x, y", "x * y AS cost", "abs(x / 2.0) - y, y"])
            return f"SELECT {fields} FROM ({inner}){where}{self.group_by(keys)}{self.order()}{self.limit()}"
        fields = self.several(lambda: self.outer_aggregate(["first", "last"]))
        return (f"SELECT {fields} FROM ({inner}){where}{self.group_by(self.wider() + keys)}{self.fill()}{self.order()}"
                f"{self.limit()}")

    def total_of_series(self):
        keys = self.keys()
        inner = (f"SELECT {self.one_call(self.bucket_call)} {self.table_name()}"
                 f"{self.group_by(self.width() + self.choice([keys, ['*']]))}{self.choice(['', ' fill(none)'])}")
        where = self.outer_where(self.whole_hours(), keys)
        outer_keys = self.choice([[], [], keys[:1], keys[1:]])
        if self.random() < 0.25:
            return f"SELECT x, y, {keys[0]} FROM ({inner}){where}{self.group_by(outer_keys)}"
        fields = self.several(self.outer_aggregate)
        return f"SELECT {fields} FROM ({inner}){where}{self.group_by(self.wider() + outer_keys)}{self.fill()}"

    def of_readings(self):
        inner = f"SELECT {self.pair(self.field)} {self.table_name()}{self.group_by(self.tags())}"
        where = self.outer_where(self.times(6))
        if self.random() < 0.3:
            return f"SELECT x, x + y FROM ({inner}){where}{self.group_by(self.tags())}{self.order()}"
        interval = self.interval() if self.random() < 0.7 else []
        fields = self.several(lambda: self.outer_aggregate(["stddev"] if not interval else []))
        return (f"SELECT {fields} FROM ({inner}){where}{self.group_by(interval + self.tags())}"
                f"{self.fill() if interval else ''}")

    def of_stats(self):
        keys = self.keys()
        times = self.sample([self.times(48), ""], 2)
        inner = (f"SELECT sum({self.field()}) AS x, {self.choice(['mean', 'count', 'max'])}({self.field()}) AS y "
                 f"{self.table_name(times[0])}{self.group_by(keys)}")
        fields = self.choice([self.several(self.outer_aggregate), f"x / y, {keys[0]}", f"count(distinct({keys[0]}))"])
        return f"SELECT {fields} FROM ({inner}){self.outer_where(times[1], keys)}"

    def inherited(self):
        inner = f"SELECT {self.one_call(self.aggregate)} {self.table_name()}{self.group_by(self.tags())}"
        outer = self.several(self.outer_aggregate) if self.random() < 0.6 else self.transformation("sum(x)")
        return f"SELECT {outer} FROM ({inner}) WHERE {self.times(8)}{self.group_by(self.interval())}{self.fill()}"

    def side_by_side(self):
        width = self.width()
        parts = []
        for name in "xy":
            # InfluxDB loses a column that only a later subquery has, unless it holds floats.
            call = f"{self.choice(['mean', 'max', 'last', 'sum'])}({self.field(self.measurement.floats)})"
            parts.append(f"(SELECT {call} AS {name} {self.table_name()}{self.group_by(width)})")
            if self.random() < 0.2:
                self.measurement = self.choice(MEASUREMENTS)
        source = f"FROM {', '.join(parts)} WHERE {self.whole_hours()}"
        if self.random() < 0.2:
            return f"SELECT x, y {source}"
        fields = self.choice(["sum(x) - sum(y)", "mean(x) * mean(y), max(y)", "last(x), last(y)"])
        return f"SELECT {fields} {source}{self.group_by(self.choice([width, self.wider()]))}{self.fill()}{self.order()}"

    def transformed_rows(self):
        keys = self.keys()
        inner = f"SELECT {self.pair(self.aggregate)} {self.table_name()}{self.group_by(self.width() + keys)}"
        return (f"SELECT {self.several(lambda: self.transformation(self.choice('xy')))} FROM ({inner}) "
                f"WHERE {self.whole_hours()}{self.group_by(self.choice([keys, ['*']]))}{self.order()}{self.limit()}")

    def nested(self):
        keys = self.keys()
        zone = self.maybe(0.2, " tz('Europe/Paris')")
        query = f"SELECT {self.one_call(self.bucket_call)} {self.table_name()}{self.group_by(self.width() + keys)}"
        for _ in range(self.randint(1, 3)):
            if self.random() < 0.5:
                query = f"SELECT x * 2 - y AS x, y FROM ({query}){self.outer_where('')}"
            else:
                keys = keys[1:]
                fields = self.one_call(self.outer_aggregate)
                query = f"SELECT {fields} FROM ({query}){self.group_by(['time(1h)'] + keys)}"
        return (f"SELECT {self.several(self.outer_aggregate)} FROM ({query}) WHERE {self.whole_hours()}"
                f"{self.group_by(self.wider() + keys[:self.randint(0, 1)])}{self.fill()}{zone}")

    def ranked(self):
        key = f'"{self.choice(self.measurement.tags)}"'
        inner = (f"SELECT {self.one_call(lambda: f'mean({self.field(self.measurement.floats)})')} "
                 f"{self.table_name()}{self.group_by(self.width() + [key])}")
        fields = self.choice(["top(x, 3)", f"bottom(x, {key}, 2)", f"max(x), {key}", "min(x), y", "top(x, 2), y",
                              "percentile(x, 90)"])
        interval = self.wider() if self.random() < 0.5 else []
        return f"SELECT {fields} FROM ({inner}) WHERE {self.whole_hours()}{self.group_by(interval)}"

    def wild(self):
        inner = self.choice([f"SELECT * {self.table_name()}", f"SELECT * {self.table_name()} GROUP BY *",
                             f"SELECT last(*) {self.table_name()} GROUP BY time(30m)",
                             "SELECT mean(*) FROM /c/ GROUP BY time(1h)"])
        fields = self.choice(["*", "mean(*)", "count(*)", "/e/"])
        return f"SELECT {fields} FROM ({inner}) WHERE {self.whole_hours()}{self.choice(['', ' GROUP BY *'])}"
