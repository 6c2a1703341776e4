"""One table, and the answers to queries of it, worked out in the plainest way. Times are whole seconds."""
import functools
import math
import operator
import statistics
from collections import defaultdict
from datetime import datetime
from fractions import Fraction
from zoneinfo import ZoneInfo

FOREVER = 10**10
INSTANT = Fraction(1, 10**9)
STEP = 300  # Every bucket in these tests starts at a multiple of it.
OPERATORS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
             ">=": operator.ge}
HOLDS = {"twmean", "integral", "duration"}


def seconds(duration):
    return int(duration[:-1]) * {"s": 1, "m": 60, "h": 3600}[duration[-1]]


def family_of(column):
    return column.split(":")[0] if ":" in column else ""


def is_number(value):
    return value is not None and not isinstance(value, str)


def starts_bucket(time, every, zone):
    now, before = (datetime.fromtimestamp(each, ZoneInfo(zone)) for each in (time, time - STEP))
    calendar = {"1d": lambda at: at.date(), "1w": lambda at: at.isocalendar()[:2], "1mo": lambda at: at.month}
    if every in calendar:
        return calendar[every](now) != calendar[every](before)
    clock, earlier = (at.timestamp() + at.utcoffset().total_seconds() for at in (now, before))
    return clock % seconds(every) == 0 or clock // seconds(every) > earlier // seconds(every)


@functools.cache
def bucket_around(time, every, zone):
    start, end = time, time + STEP
    while not starts_bucket(start, every, zone):
        start -= STEP
    while not starts_bucket(end, every, zone):
        end += STEP
    return start, end


def passes(value, sign, wanted):
    if value is None:
        return False
    if isinstance(value, str) != isinstance(wanted, str):
        return sign == "!="
    return OPERATORS[sign](value, wanted)


def percentile(numbers, percent):
    ranked = sorted(map(Fraction, numbers))
    below, part = divmod(Fraction(percent) * (len(ranked) - 1) / 100, 1)
    return float(ranked[below] + part * (ranked[min(below + 1, len(ranked) - 1)] - ranked[below]))


def mean_direction(angles):
    east, north = (math.fsum(part(math.radians(angle % 360)) for angle in angles) for part in (math.sin, math.cos))
    return bearing(math.degrees(math.atan2(east, north))) if math.hypot(east, north) > 1e-12 * len(angles) else None


def bearing(degrees):
    return round(float(degrees) % 360, 10) % 360


def evaluate(expression, value_of):
    """An expression is a number, a column's name, or a tuple of an operator or function and its operands."""
    if not isinstance(expression, tuple):
        value = value_of(expression) if isinstance(expression, str) else expression
        return value if is_number(value) else None
    name, *operands = expression[0], *(evaluate(each, value_of) for each in expression[1:])
    if name == "coalesce":
        return operands[1] if operands[0] is None else operands[0]
    if name == "if":
        return None if operands[0] is None else operands[1 if operands[0] else 2]
    if None in operands or name == "/" and operands[1] == 0:
        return None
    arithmetic = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "abs": abs}
    return (OPERATORS | arithmetic)[name](*operands)


def can_have_value(expression, has_column):
    if not isinstance(expression, tuple):
        return not isinstance(expression, str) or has_column(expression)
    name, *can = expression[0], *(can_have_value(each, has_column) for each in expression[1:])
    return any(can) if name == "coalesce" else can[0] and any(can[1:]) if name == "if" else all(can)


def computed(expressions, row):
    """The values of a list of (name, expression), for a dict of a row's values."""
    row = dict(row)
    for name, expression in expressions:
        row[name] = evaluate(expression, row.get)
    return {name: row[name] for name, _ in expressions}


def aggregate(name, cells):
    """Of a list of (time, value), which is not empty."""
    if name == "count":
        return len(cells)
    if name in ("first", "last"):
        time = (min if name == "first" else max)(time for time, _ in cells)
        ties = [value for at, value in cells if at == time]
        return max(ties, key=lambda value: (isinstance(value, str), value, isinstance(value, bool)))
    numbers = [value + 0 for _, value in cells if is_number(value)]
    if len(numbers) < (2 if name == "stddev" else 1):
        return None
    if name == "median" or name[0] == "p":
        return percentile(numbers, 50 if name == "median" else name[1:])
    if name in ("min", "max"):
        return (min if name == "min" else max)(numbers)
    if name == "circmean":
        return mean_direction(numbers)
    if name == "stddev":
        return statistics.stdev(map(float, numbers))
    return float(sum(map(Fraction, numbers)) / (1 if name in ("sum", "increase", "changes") else len(numbers)))


def is_reset(earlier, later):
    return earlier - later > abs(earlier) / 10


def is_glitch(values, start, end):
    left, first, last, back = values[start - 1], values[start], values[end - 1], values[end]
    low, high = sorted([left, back])
    off = min(max(low - value, value - high) for value in (first, last))
    near = off / 100 if last < low and abs(last - first) > off / 2 else off * 2 / 3
    before = [left - value if last < low else value - left for value in values[max(0, start - 8):start]]
    after = [value - back for value in values[end:end + 4]]
    return (off > 0 and high - low <= near and back != 0 and not is_reset(left, back)
            and all(2 * sum(away > near for away in side) < len(side) for side in (before, after)))


def is_leap(cells, at, size, duration):
    sides = [[cell for cell in side if cell[1] > 0] for side in (cells[max(0, at - 8):at], cells[at:at + 7])]
    pace = max([0] + [(later[1] - earlier[1]) * max(1, duration / (later[0] - earlier[0]))
                      for side in sides for earlier, later in zip(side, side[1:])])
    return 0 < 500 * pace < size


def rises(cells):
    """What each of a meter's (time, number) adds, going through its whole history."""
    values = [value + 0 for _, value in cells]
    glitches = {at for start in range(1, len(values)) for end in range(start + 1, min(start + 4, len(values)))
                if is_glitch(values, start, end) for at in range(start, end)
                if (values[at] - values[start - 1]) * (values[at] - values[end]) > 0}
    counted = []  # The places of the readings since the count last began afresh.
    for at, (time, _) in enumerate(cells):
        value, rise = values[at], 0
        counted = [place for place in counted if place >= at - 60]
        if counted and at not in glitches:
            previous = values[counted[-1]]
            reset = is_reset(previous, value)
            rise = value if reset else Fraction(value) - Fraction(max(values[place] for place in counted))
            if ((reset or previous <= 0 or not 3 < at < len(values) - 3)
                    and is_leap(cells, at, value if reset else abs(value - previous), time - cells[counted[-1]][0])):
                rise, counted = 0, []
            if reset:
                counted = []
        if at not in glitches:
            counted.append(at)
        yield time, max(rise, 0)


class Table:
    def __init__(self):
        self.cells = defaultdict(dict)  # By (sensor, column), then by time.
        self.attributes = {}
        self.max_versions = {}
        self.oldest_kept = {}

    def write(self, sensor, time, values):
        self.attributes.setdefault(sensor, dict(tag.split("=") for tag in sensor.split(",")))
        for column, value in values.items():
            self.cells[sensor, column][time] = value

    @property
    def columns(self):
        return {column for _, column in self.cells}

    def count(self):
        return sum(map(len, self.cells.values()))

    def forget_names(self):
        self.cells = defaultdict(dict, {key: versions for key, versions in self.cells.items() if versions})
        self.attributes = {sensor: self.attributes[sensor] for sensor, _ in self.cells}

    def expire(self):
        for (_, column), versions in self.cells.items():
            kept = [time for time in sorted(versions) if time >= self.oldest_kept.get(family_of(column), -FOREVER)]
            for time in set(versions) - set(kept[-self.max_versions.get(family_of(column), 0):]):
                del versions[time]
        self.forget_names()

    def delete(self, parameters):
        query = Query(self, parameters)
        doomed = [(sensor, column, time) for sensor in query.sensors for column in query.columns
                  for time, _ in query.in_range(sensor, column)]
        if not parameters.get("dry_run"):
            for sensor, column, time in doomed:
                del self.cells[sensor, column][time]
            self.forget_names()
        return len(doomed)


class Query:
    """`parameters` are the API's, except that a filter is a tuple of column, operator and value, and that `derive` and
    `compute` are lists of (name, expression)."""

    def __init__(self, table, parameters):
        self.table, self.given = table, parameters
        self.start, self.end = parameters.get("from", -FOREVER), parameters.get("to", FOREVER)
        self.limit = seconds(parameters["fill_limit"]) if "fill_limit" in parameters else 2 * FOREVER
        self.fill = parameters.get("fill", "none")
        self.sensors = [sensor for sensor in sorted({sensor for sensor, _ in table.cells}) if self.selects(sensor)]
        sent = sorted({column for sensor, column in table.cells if sensor in self.sensors},
                      key=lambda column: (family_of(column), column))
        self.names = []  # Of the result's columns that `compute` can use, once `readings` has run.
        self.derived = dict(parameters.get("derive", []))
        self.cells = self.with_derived_cells() if self.derived else table.cells
        sent += [name for name in self.derived if self.has(self.sensors, name)]
        named = [[each for each in sent if family_of(each) == name[:-2]] if name.endswith(":*") else [name]
                 for name in parameters.get("column", [])]
        self.columns = list(dict.fromkeys(sum(named, []))) if named else sent

    def with_derived_cells(self):
        rows, cells = defaultdict(dict), defaultdict(dict, self.table.cells)
        for (sensor, column), versions in self.table.cells.items():
            for time, value in versions.items():
                rows[sensor, time][column] = value
        for (sensor, time), row in rows.items():
            for name, value in computed(self.derived.items(), row).items():
                if value is not None:
                    cells[sensor, name][time] = value
        return cells

    def selects(self, sensor):
        tags = {name[4:]: values for name, values in self.given.items() if name.startswith("tag.")}
        return (sensor in self.given.get("sensor", [sensor]) and sensor.startswith(self.given.get("prefix", ""))
                and all(self.table.attributes[sensor].get(name) in values for name, values in tags.items()))

    def history(self, sensor, column):
        return sorted(self.cells.get((sensor, column), {}).items())

    def keeps(self, sensor, time):
        return all(passes(self.cells.get((sensor, column), {}).get(time), sign, wanted)
                   for column, sign, wanted in self.given.get("filter", []))

    def passing(self, sensor, column):
        return [cell for cell in self.history(sensor, column) if self.keeps(sensor, cell[0])]

    def in_range(self, sensor, column):
        return [cell for cell in self.passing(sensor, column) if self.start <= cell[0] < self.end]

    def bucket(self, time):
        if "every" in self.given:
            return bucket_around(time - time % STEP, self.given["every"], self.given.get("tz", "UTC"))
        return (self.start, self.end) if "agg" in self.given and self.start <= time < self.end else (time, time + 1)

    def steps(self, sensor, column):
        numbers = [cell for cell in self.passing(sensor, column) if is_number(cell[1])]
        return [cell for cell in rises(numbers) if self.start <= cell[0] < self.end]

    def changes(self, sensor, column):
        cells = self.passing(sensor, column)
        return [(time, int(value != before)) for (_, before), (time, value) in zip(cells[:1] + cells, cells)
                if self.start <= time < self.end]

    def end_of_last_hold(self, history):
        time = history[-1][0]
        if self.fill == "previous":
            return FOREVER
        return time + (time - history[-2][0] if len(history) > 1 else INSTANT)

    def holds(self, sensor, column, now, of_text):
        """Each bucket's start, with a value and for how long it held in that bucket."""
        history = self.history(sensor, column)
        for (time, value), later in zip(history, history[1:] + [None]):
            end = min(later[0] if later else self.end_of_last_hold(history), self.end, time + self.limit, now)
            at = max(time, self.start)
            while at < end and (of_text or is_number(value)) and self.keeps(sensor, time):
                start, bucket_end = self.bucket(at)
                yield start, (value, min(end, bucket_end) - at)
                at = bucket_end

    def series(self, sensors, column, name, now):
        """One output column of one group, by time."""
        buckets = defaultdict(list)
        for sensor in sensors:
            if name in HOLDS:
                for start, hold in self.holds(sensor, column, now, of_text=name == "duration"):
                    buckets[start].append(hold)
            else:
                for cell in {"increase": self.steps, "changes": self.changes}.get(name, self.in_range)(sensor, column):
                    buckets[self.bucket(cell[0])[0]].append(cell)
        if name == "duration":
            return {start: float(sum(length for _, length in holds)) for start, holds in buckets.items()}
        if name in ("twmean", "integral"):
            return {start: float(sum(Fraction(value) * length for value, length in holds)
                                 / (sum(length for _, length in holds) if name == "twmean" else 1))
                    for start, holds in buckets.items()}
        values = {start: aggregate(name or "last", cells) for start, cells in buckets.items()}
        if name in ("count", "changes") and HOLDS & set(self.given["agg"]):
            held = self.series(sensors, column, "duration" if "duration" in self.given["agg"] else "integral", now)
            values = dict.fromkeys(held, 0) | values
        return {start: value for start, value in values.items() if value is not None}

    def outside(self, sensors, column, name, before):
        """The (time, value) that the nearest readings on one side of the range give, in a list of one or none."""
        buckets = defaultdict(list)
        for sensor in sensors:
            cells = self.passing(sensor, column)
            for cell in ([cell for cell in cells if cell[0] < self.start][-1:] if before
                         else [cell for cell in cells if cell[0] >= self.end][:1]):
                buckets[self.bucket(cell[0])[0]].append(cell)
        found = [(start, aggregate(name or "last", cells)) for start, cells in sorted(buckets.items())]
        found = [point for point in found if point[1] is not None]
        return found[-1:] if before else found[:1]

    def filled(self, series, times, sensors, column, name):
        outside = [self.outside(sensors, column, name, before) for before in (True, False)]
        points = sorted(series.items())

        def fill_in(time):
            if name in ("count", "changes", "duration"):
                return 0
            if self.fill not in ("previous", "linear"):
                return None if self.fill == "null" else float(self.fill)
            before = (outside[0] + [point for point in points if point[0] < time])[-1:]
            after = ([point for point in points if point[0] > time] + outside[1])[:1]
            if name in ("sum", "increase", "integral", "twmean") or not before:
                return None
            (start, first), (end, last) = before[0], (after or [(0, None)])[0]
            if self.fill == "previous":
                return first if time - start <= self.limit else None
            if not is_number(first) or not is_number(last) or end - start > self.limit:
                return None
            if name == "circmean":
                return bearing(first + math.remainder(last - first, 360) * (time - start) / (end - start or 1))
            return float(first + (last - first) * (time - start) / (end - start or 1))

        return {time: series[time] if time in series else fill_in(time) for time in times}

    def buckets_to_fill(self, sensors, names):
        if "every" not in self.given:
            return [self.start] if self.start < self.end else []
        read = self.history if HOLDS & set(names) else self.passing
        times = [time for sensor in sensors for column in self.columns for time, _ in read(sensor, column)
                 if self.start <= time < self.end]
        at = self.given.get("from", min(times, default=FOREVER))
        ends = [time + 1 for time in times]
        if read == self.history:
            histories = [self.history(sensor, column) for sensor in sensors for column in self.columns]
            ends += [min(self.end_of_last_hold(history), history[-1][0] + self.limit)
                     for history in histories if history and ("duration" in names or is_number(history[-1][1]))]
        starts = []
        while at < self.given.get("to", max(ends, default=-FOREVER)):
            start, at = self.bucket(at)
            starts.append(start)
        return starts

    def has(self, sensors, column):
        if column in self.derived:
            return bool(sensors) and can_have_value(self.derived[column], lambda operand: self.has(sensors, operand))
        return any((sensor, column) in self.table.cells for sensor in sensors)

    def group_of(self, sensor):
        by, attributes = self.given.get("by", ["sensor"]), self.table.attributes[sensor]
        if len(by) > 1:
            return ",".join(f"{name}={attributes[name]}" for name in sorted(by) if name in attributes)
        return sensor if by == ["sensor"] else attributes.get(by[0], "")

    def groups(self):
        groups = defaultdict(list)
        for sensor in self.sensors:
            if self.fill == "none" or "sensor" in self.given or any(self.has([sensor], each) for each in self.columns):
                groups[self.group_of(sensor)].append(sensor)
        return dict(sorted(groups.items()))

    def aggregates(self):
        return self.given.get("agg", ["mean"] if "every" in self.given else [None])

    def scores(self, now):
        """What each group that can be ranked is ranked by."""
        name = self.aggregates()[0]
        whole = Query(self.table, {key: value for key, value in self.given.items() if key != "every"} | {"agg": [name]})
        table = whole.values(self.groups(), {"score": (column, name) for column in self.columns[:1]}, now)
        return {group: value for (group, _), series in table.items() for value in series.values() if is_number(value)}

    def ranked_groups(self, now):
        groups, count = self.groups(), self.given.get("top", self.given.get("bottom"))
        if count is None or not self.columns:
            return groups
        scores = self.scores(now)
        kept = sorted(scores, key=lambda group: -scores[group] if "top" in self.given else scores[group])[:count]
        return {group: groups[group] for group in (sorted(kept) if "every" in self.given else kept)}

    def values(self, groups, outputs, now):
        """Each group's and output's values by time, filled and combined."""
        how = self.given.get("combine")
        parts = {sensor: [sensor] for sensors in groups.values() for sensor in sensors} if how else groups
        table = {(part, output): self.series(sensors, *outputs[output], now)
                 for part, sensors in parts.items() for output in outputs}
        if self.fill != "none":
            times = (self.buckets_to_fill(sum(groups.values(), []), self.aggregates()) if self.aggregates()[0]
                     else {time for series in table.values() for time in series})
            table = {(part, output): self.filled(series, times, parts[part], *outputs[output])
                     for (part, output), series in table.items()}
        if not how:
            return table
        return {(group, output): self.combined([table[sensor, output] for sensor in sensors],
                                               "circmean" if (how, name) == ("mean", "circmean") else how)
                for group, sensors in groups.items() for output, (_, name) in outputs.items()}

    def combined(self, several, how):
        values = {time: aggregate(how, [(time, each[time]) for each in several if each.get(time) is not None])
                  for time in set().union(*several)}
        return {time: value for time, value in values.items() if value is not None or self.fill != "none"}

    def readings(self, now):
        """The columns and rows of GET /v1/readings."""
        names = self.aggregates()
        outputs = {column if len(names) == 1 else f"{column}.{name}": (column, name)
                   for column in self.columns for name in names}
        groups = self.ranked_groups(now)
        table = self.values(groups, outputs, now)
        columns, rows = self.shaped(table, groups, {output: column for output, (column, _) in outputs.items()})
        rows = [[None if row[0] == -FOREVER else row[0], *row[1:]] for row in rows]
        return columns, rows[::-1] if self.given.get("desc") else rows

    def shaped(self, table, groups, outputs):
        place, shape = {group: place for place, group in enumerate(groups)}, self.given.get("shape")
        keys = sorted({(time, group) for (group, _), series in table.items() for time in series},
                      key=lambda key: (key[0], place[key[1]])[::-1 if self.given.get("order") == "sensor" else 1])
        if shape == "wide":
            pairs = {group if len(outputs) == 1 else f"{group}/{output}": (group, output)
                     for group in groups for output, column in outputs.items()
                     if self.has(groups[group], column)
                     or "sensor" in self.given and column in self.given.get("column", [])}
            self.names = list(pairs)
            rows = {(time,): {name: table[pair].get(time) for name, pair in pairs.items()}
                    for time in sorted({key[0] for key in keys})}
        else:
            self.names = list(outputs)
            rows = {(time, group): {output: table[group, output][time] for output in outputs
                                    if time in table[group, output]} for time, group in keys}
        expressions = self.given.get("compute", [])
        for row in rows.values():
            row |= {name: value for name, value in computed(expressions, row).items()
                    if value is not None or self.fill != "none"}
        if shape == "narrow":
            return ["time", "sensor", "column", "value"], [[*key, *cell] for key in rows for cell in rows[key].items()]
        names = self.names + [name for name, _ in expressions]
        return (["time"] + ["sensor"] * (shape != "wide") + names,
                [[*key, *map(row.get, names)] for key, row in rows.items()])

    def latest(self):
        """The rows of GET /v1/latest."""
        if "versions" in self.given:
            return [[time, sensor, column, value] for sensor in self.sensors for column in self.columns
                    for time, value in self.in_range(sensor, column)[::-1][:self.given["versions"]]]
        rows = []
        for sensor in self.sensors:
            newest = [(self.in_range(sensor, column) or [(-FOREVER, None)])[-1] for column in self.columns]
            if any(value is not None for _, value in newest):
                row = {column: value for column, (_, value) in zip(self.columns, newest)}
                row |= computed(self.given.get("compute", []), row)
                rows.append([max(time for time, _ in newest), sensor, *row.values()])
        return rows

    def sensor_list(self):
        """The rows of GET /v1/sensors."""
        times = {sensor: [time for column in self.columns for time, _ in self.in_range(sensor, column)]
                 for sensor in self.sensors}
        return [[sensor, min(each), max(each), self.table.attributes[sensor]] for sensor, each in times.items() if each]
