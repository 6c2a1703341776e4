"""Data folders that earlier versions wrote still read the same."""
import os
import shutil

import pytest

from format_fixture import house, readings
from harness import ROOT
from test_query_model import same
from test_summaries import MERGED


def assert_summaries_agree_with_readings(weftd):
    weftd.write(readings("hall", range(120)), table="plain")
    assert weftd.query(table="house", agg="sum", explain=True)["summaries_read"] > 0
    assert weftd.rows(table="summarised") == []
    for table, twin in (("house", {"table": "house", "via": "by_sensor"}), ("summarised", {"table": "plain"})):
        for aggregate in MERGED:
            query = {"every": "1h", "agg": aggregate, "shape": "narrow"}
            assert same(weftd.rows(table=table, **query), weftd.rows(**twin, **query)), (table, aggregate)


@pytest.mark.parametrize("fixture", os.environ.get("WEFT_FIXTURES", "format-1 format-1-backup format-2").split())
def test_a_folder_in_a_released_format_reads_back_exactly(fixture, start_weftd, tmp_path):
    weftd = start_weftd("--data", shutil.copytree(ROOT / "tests/e2e/fixtures" / fixture, tmp_path / "data"))
    expected = (readings("hall", range(10, 300)) + readings("loft", range(120)) + readings("shed", range(1)) +
                readings("yard", range(2)))
    for _ in ("as it was", "rewritten"):
        for via in ("by_sensor", "by_time"):
            answer = weftd.query(order="sensor", epoch="s", via=via)
            assert [dict(zip(answer["columns"], row)) for row in answer["rows"]] == expected
            if not fixture.startswith("format-1"):
                assert weftd.rows(table="house", order="sensor", epoch="ms", via=via) == house()
        if not fixture.startswith("format-1"):
            assert_summaries_agree_with_readings(weftd)
        weftd.compact()
    assert [row[0] for row in weftd.rows("/v1/sensors", **{"tag.floor": "1"})] == ["hall"]
    settings = weftd.query("/v1/tables/readings")["settings"]
    assert (settings["max_future"], settings["families"]["diag"]["column_order"]) == ("2d", "natural")
    assert weftd.client("verify").returncode == 0
    assert "[error]" not in weftd.log
