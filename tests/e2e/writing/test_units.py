"""Units: from senders and settings, and through files."""
import pytest
from harness import token_table

T = 1700000000
LOGGER = "time,flow,pressure,state\n,[°C],bar,-\n2024-01-01 12:00,61.5,1.8,on\n"


def units(weftd, table="readings", **parameters):
    return weftd.query(f"/v1/tables/{table}", **parameters)["settings"]["units"]


def test_senders_fill_units_in_and_the_setting_changes_them(weftd):
    weftd.write([{"bn": "a", "bt": T, "bu": "Cel", "n": "flow", "v": 60}, {"n": "rh", "u": "%RH", "v": 40},
                 {"n": "odd", "u": "x" * 65, "v": 1}])
    weftd.write([{"n": "urn:dev:1", "u": "V", "v": 3}])
    weftd.write(LOGGER, format="csv", sensor="b")
    assert units(weftd) == {"flow": "Cel", "rh": "%RH", "pressure": "bar"}
    weftd.put("/v1/tables/readings", {"units": {"rh": "%"}}, dry_run=True).expect(200)
    weftd.put("/v1/tables/readings", {"units": {"flow": "°C", "pressure": None, "later": "m"}}).expect(200)
    weftd.post("/v1/units", {"flow": "K", "state": "on/off", "absent": "s"}).expect(204)
    weftd.put("/v1/tables/readings", {"retention": "100y"}).expect(200)
    expected = {"flow": "°C", "rh": "%RH", "later": "m", "state": "on/off"}
    assert units(weftd) == units(weftd.restart()) == expected
    weftd.write("gone v=1")
    weftd.delete("/v1/tables/gone").expect(204)  # The embedded store then writes its catalog anew.
    assert units(weftd.restart()) == expected


@pytest.mark.parametrize("given, says", [(5, "an object"), ({"v": 5}, "a unit such as"), ({"v": "x" * 65}, "64 bytes"),
                                         ({"v": "a\nb"}, "control"), ({"": "m"}, "empty")])
def test_a_bad_unit_changes_nothing(shared_weftd, given, says):
    shared_weftd.put("/v1/tables/bad", {"strict": True, "units": given}).expect(400, says)
    shared_weftd.get("/v1/tables/bad").expect(404)


@pytest.mark.parametrize("format", ["arrow", "parquet"])
def test_files_carry_units(shared_weftd, format):
    weftd = shared_weftd
    weftd.write(LOGGER, format="csv", sensor="b", table="logger")
    for shape in ("rows", "narrow", "wide"):
        weftd.write(weftd.get("/v1/readings", table="logger", format=format, shape=shape).body, table=format + shape)
        assert units(weftd, format + shape) == {"flow": "°C", "pressure": "bar"}
    hourly = weftd.get("/v1/readings", table="logger", format=format, column="flow", every="1h", agg=["count", "max"])
    weftd.write(hourly.body, table=format)
    assert units(weftd, format) == {"flow.max": "°C"}


def test_the_client_imports_and_exports_units_with_a_token_that_only_writes(start_weftd, tmp_path):
    weftd = start_weftd(config=token_table("site", "read", "write"), token="site")
    (tmp_path / "logger.csv").write_text(LOGGER)
    (tmp_path / "pack.json").write_text(f'[{{"bn":"a","n":"rh","u":"%RH","t":{T},"v":40}}]')
    weftd.client("import", tmp_path / "logger.csv", tmp_path / "pack.json", "--sensor", "b", check=True)
    weftd.client("import", "--namespace", "copy", input=weftd.client("export", check=True).stdout, check=True)
    assert units(weftd) == units(weftd, namespace="copy") == {"flow": "°C", "pressure": "bar", "rh": "%RH"}
