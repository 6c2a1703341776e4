"""Tests of reading from ClickHouse, for the modules that have a server of each version."""
import statistics

import pytest
import test_columnar_output as columnar
from test_cluster_server import open_weftd, relay  # noqa: F401

T = 1700000000 // 3600 * 3600


def test_ends_and_deviations_come_without_their_cells(weftd):
    hours = [[(step * 7 + hour) % 101 / 4 if step % 2 else step % 13 for step in range(3600)] for hour in range(2)]
    weftd.write("\n".join(f"readings,sensor=a v={value}{'' if step % 2 else 'i'} {T + step}"
                          for step, value in enumerate(hours[0] + hours[1])))
    weftd.write(f'readings,sensor=a v="off" {T + 7199}')
    asked = {"every": "1h", "agg": ["first", "last", "stddev"]}
    assert [row[2:] for row in weftd.rows(**asked)] == [
        [0, hours[0][-1], pytest.approx(statistics.stdev(hours[0]), rel=1e-12)],
        [0, "off", pytest.approx(statistics.stdev(hours[1][:-1]), rel=1e-12)]]
    assert weftd.query(explain=True, **asked)["bytes_read"] < 7200


def test_a_small_deviation_of_large_numbers_keeps_its_digits(weftd):
    bases = {"a": [0, 0], "b": [0, 2**62], "c": [5, 5]}
    weftd.write("\n".join(f"readings,sensor={sensor} v={base + step}i {T + hour * 3600 + step}"
                          for sensor, some in bases.items() for hour, base in enumerate(some) for step in range(3)))
    assert [row[2:] for row in weftd.rows(every="1h", agg=["count", "stddev"])] == [[3, pytest.approx(1)]] * 6


def test_filtered_totals_come_without_their_cells(weftd):
    weftd.write("\n".join(f"readings,sensor=a v={step},on={step % 2} {T + step}" for step in range(4000)))
    weftd.write(f"readings,sensor=a on=0 {T + 3999}\nreadings,sensor=a on=1 {T + 4000}")
    for filters, wanted in [(["v>=10"], range(10, 4000)), (["on=1"], range(1, 3999, 2)),
                            (["on=1", "v>=10"], range(11, 3999, 2))]:
        asked = {"column": "v", "agg": ["count", "sum"], "filter": filters}
        assert [row[2:] for row in weftd.rows(**asked)] == [[len(wanted), sum(wanted)]]
        assert weftd.query(explain=True, **asked)["bytes_read"] < 4000


def test_filtered_ends_and_deviations_come_without_their_cells(weftd):
    weftd.write("\n".join(f"readings,sensor=a v={step},on={step % 2},serial={2**62 + step}i {T + step}"
                          for step in range(4000)))
    weftd.write(f"readings,sensor=a on=0 {T + 3999}\nreadings,sensor=a on=1 {T + 4000}")
    for filters, wanted in [(["v>=10"], range(10, 4000)), (["on=1", "serial>0"], range(1, 3999, 2)),
                            (["on=1", "v>=10"], range(11, 3999, 2))]:
        asked = {"column": "v", "every": "1h", "agg": ["first", "last", "stddev"], "filter": filters}
        hours = [[step for step in wanted if step // 3600 == hour] for hour in range(2)]
        assert [row[2:] for row in weftd.rows(**asked)] == [
            [some[0], some[-1], pytest.approx(statistics.stdev(some), rel=1e-12)] for some in hours]
        assert weftd.query(explain=True, **asked)["bytes_read"] < 4000


@pytest.mark.parametrize("desc", [False, True])
def test_a_fleet_is_read_whole_across_stretches_of_sensors(weftd, desc):
    rows = [[T + step, f"s{sensor:02}", step, sensor] for sensor in range(80) for step in range(150)]
    weftd.write("\n".join(f"readings,sensor={name} a={a},b={b} {at}" for at, name, a, b in rows))
    for filters, wanted in [([], rows), (["a>=148"], [row for row in rows if row[2] >= 148])]:
        assert weftd.rows(order="sensor", desc=desc, epoch="s", filter=filters) == (wanted[::-1] if desc else wanted)


def test_a_long_page_does_not_ask_for_all_that_follows_it(open_weftd, server):  # noqa: F811
    sizes = []

    def measure(request, answer):
        sizes.append(len(answer))
        return answer

    with relay(server.port) as front:
        weftd = open_weftd([front.url])
        weftd.write("\n".join(f"readings,sensor=s{sensor:03} v=1 {T + step}"
                              for sensor in range(200) for step in range(500)))
        front.rewrite = measure
        assert len(weftd.rows(order="sensor", limit=17000)) == 17000
        page = sum(sizes)
        assert len(weftd.rows(order="sensor")) == 100000
        assert page < (sum(sizes) - page) / 2


def test_stored_summaries_are_refused_by_name(weftd):
    weftd.write({"sensor": "a", "v": 1})
    weftd.get("/v1/summaries").expect(400, "embedded store")


@pytest.mark.parametrize("form", columnar.FORMATS)
def test_arrow_and_parquet_go_out_and_in(weftd, form):
    weftd.write("\n".join([columnar.TYPES, columnar.MIXED]))
    for table in ("types", "mixed"):
        columnar.test_its_own_files_load_again(weftd, table, "rows", form)


def test_deviations_are_right_at_every_size(weftd):
    series = {f"t{place}": [base + spread * (step * 37 % 101) / 101 for step in range(500)]
              for place, (base, spread) in enumerate([(1013.25, 0.4), (-3e9, 7e6), (1e-12, 1e-14), (0, 1e-30),
                                                      (1e200, 1e199), (1e9, 1e-3)])}
    weftd.write("\n".join(f"{table} v={value!r} {T + step}"
                          for table, values in series.items() for step, value in enumerate(values)))
    for table, values in series.items():
        assert weftd.rows(table=table, agg="stddev")[0][-1] == pytest.approx(statistics.stdev(values), rel=1e-10, abs=0)
