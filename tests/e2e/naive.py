"""One table, and the answers to queries of it, worked out in the plainest way. Times are whole seconds."""
import functools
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
    if name == "stddev":
        return statistics.stdev(map(float, numbers))
    return float(sum(map(Fraction, numbers)) / (1 if name in ("sum", "increase") else len(numbers)))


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
    """`parameters` are the API's, except that a filter is a tuple of column, operator and value."""

    def __init__(self, table, parameters):
        self.table, self.given = table, parameters
        self.start, self.end = parameters.get("from", -FOREVER), parameters.get("to", FOREVER)
        self.limit = seconds(parameters["fill_limit"]) if "fill_limit" in parameters else 2 * FOREVER
        self.fill = parameters.get("fill", "none")
        self.sensors = [sensor for sensor in sorted({sensor for sensor, _ in table.cells}) if self.selects(sensor)]
        sent = sorted({column for sensor, column in table.cells if sensor in self.sensors},
                      key=lambda column: (family_of(column), column))
        named = [[each for each in sent if family_of(each) == name[:-2]] if name.endswith(":*") else [name]
                 for name in parameters.get("column", [])]
        self.columns = list(dict.fromkeys(sum(named, []))) if named else sent

    def selects(self, sensor):
        tags = {name[4:]: values for name, values in self.given.items() if name.startswith("tag.")}
        return (sensor in self.given.get("sensor", [sensor]) and sensor.startswith(self.given.get("prefix", ""))
                and all(self.table.attributes[sensor].get(name) in values for name, values in tags.items()))

    def history(self, sensor, column):
        return sorted(self.table.cells.get((sensor, column), {}).items())

    def keeps(self, sensor, time):
        return all(passes(self.table.cells.get((sensor, column), {}).get(time), sign, wanted)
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

    def end_of_last_hold(self, history):
        time = history[-1][0]
        if self.fill == "previous":
            return FOREVER
        return time + (time - history[-2][0] if len(history) > 1 else INSTANT)

    def holds(self, sensor, column, now):
        """Each bucket's start, with a value and for how long it held in that bucket."""
        history = self.history(sensor, column)
        for (time, value), later in zip(history, history[1:] + [None]):
            end = min(later[0] if later else self.end_of_last_hold(history), self.end, time + self.limit, now)
            at = max(time, self.start)
            while at < end and is_number(value) and self.keeps(sensor, time):
                start, bucket_end = self.bucket(at)
                yield start, (value, min(end, bucket_end) - at)
                at = bucket_end

    def series(self, sensors, column, name, now):
        """One output column of one group, by time."""
        buckets = defaultdict(list)
        for sensor in sensors:
            if name in ("twmean", "integral"):
                for start, hold in self.holds(sensor, column, now):
                    buckets[start].append(hold)
            else:
                for cell in self.steps(sensor, column) if name == "increase" else self.in_range(sensor, column):
                    buckets[self.bucket(cell[0])[0]].append(cell)
        if name in ("twmean", "integral"):
            return {start: float(sum(Fraction(value) * length for value, length in holds)
                                 / (sum(length for _, length in holds) if name == "twmean" else 1))
                    for start, holds in buckets.items()}
        values = {start: aggregate(name or "last", cells) for start, cells in buckets.items()}
        if name == "count" and {"twmean", "integral"} & set(self.given["agg"]):
            values = dict.fromkeys(self.series(sensors, column, "integral", now), 0) | values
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
            if name == "count":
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
            return float(first + (last - first) * (time - start) / (end - start or 1))

        return {time: series[time] if time in series else fill_in(time) for time in times}

    def buckets_to_fill(self, sensors, names):
        if "every" not in self.given:
            return [self.start] if self.start < self.end else []
        read = self.history if {"twmean", "integral"} & set(names) else self.passing
        times = [time for sensor in sensors for column in self.columns for time, _ in read(sensor, column)
                 if self.start <= time < self.end]
        at = self.given.get("from", min(times, default=FOREVER))
        ends = [time + 1 for time in times]
        if read == self.history:
            histories = [self.history(sensor, column) for sensor in sensors for column in self.columns]
            ends += [min(self.end_of_last_hold(history), history[-1][0] + self.limit)
                     for history in histories if history and is_number(history[-1][1])]
        starts = []
        while at < self.given.get("to", max(ends, default=-FOREVER)):
            start, at = self.bucket(at)
            starts.append(start)
        return starts

    def has(self, sensors, column):
        return any((sensor, column) in self.table.cells for sensor in sensors)

    def groups(self):
        by, groups = self.given.get("by", "sensor"), defaultdict(list)
        for sensor in self.sensors:
            if self.fill == "none" or "sensor" in self.given or any(self.has([sensor], each) for each in self.columns):
                groups[sensor if by == "sensor" else self.table.attributes[sensor].get(by, "")].append(sensor)
        return dict(sorted(groups.items()))

    def readings(self, now):
        """The columns and rows of GET /v1/readings."""
        names = self.given.get("agg", ["mean"] if "every" in self.given else [None])
        outputs = {column if len(names) == 1 else f"{column}.{name}": (column, name)
                   for column in self.columns for name in names}
        groups = self.groups()
        table = {(group, output): self.series(sensors, *outputs[output], now)
                 for group, sensors in groups.items() for output in outputs}
        if self.fill != "none":
            times = (self.buckets_to_fill(sum(groups.values(), []), names) if names[0]
                     else {time for series in table.values() for time in series})
            table = {(group, output): self.filled(series, times, groups[group], *outputs[output])
                     for (group, output), series in table.items()}
        columns, rows = self.shaped(table, groups, {output: column for output, (column, _) in outputs.items()})
        rows = [[None if row[0] == -FOREVER else row[0], *row[1:]] for row in rows]
        return columns, rows[::-1] if self.given.get("desc") else rows

    def shaped(self, table, groups, outputs):
        keys = sorted({(time, group) for (group, _), series in table.items() for time in series},
                      key=lambda key: key[::-1] if self.given.get("order") == "sensor" else key)
        if self.given.get("shape") == "narrow":
            return ["time", "sensor", "column", "value"], [
                [time, group, output, table[group, output][time]]
                for time, group in keys for output in outputs if time in table[group, output]]
        if self.given.get("shape") == "wide":
            pairs = [(group, output) for group in groups for output, column in outputs.items()
                     if self.has(groups[group], column)
                     or "sensor" in self.given and column in self.given.get("column", [])]
            return (["time"] + [group if len(outputs) == 1 else f"{group}/{output}" for group, output in pairs],
                    [[time] + [table[pair].get(time) for pair in pairs] for time in sorted({key[0] for key in keys})])
        return ["time", "sensor", *outputs], [
            [time, group] + [table[group, output].get(time) for output in outputs] for time, group in keys]

    def latest(self):
        """The rows of GET /v1/latest."""
        if "versions" in self.given:
            return [[time, sensor, column, value] for sensor in self.sensors for column in self.columns
                    for time, value in self.in_range(sensor, column)[::-1][:self.given["versions"]]]
        rows = []
        for sensor in self.sensors:
            newest = [(self.in_range(sensor, column) or [(-FOREVER, None)])[-1] for column in self.columns]
            if any(value is not None for _, value in newest):
                rows.append([max(time for time, _ in newest), sensor] + [value for _, value in newest])
        return rows

    def sensor_list(self):
        """The rows of GET /v1/sensors."""
        times = {sensor: [time for column in self.columns for time, _ in self.in_range(sensor, column)]
                 for sensor in self.sensors}
        return [[sensor, min(each), max(each), self.table.attributes[sensor]] for sensor, each in times.items() if each]
