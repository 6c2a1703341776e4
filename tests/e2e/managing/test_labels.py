"""Attributes set in bulk."""
import json

import pytest


def halls(weftd):
    return {row[0]: row[3].get("hall") for row in weftd.rows("/v1/sensors")}


@pytest.fixture
def pumps(weftd):
    weftd.write([{"sensor": name, "v": 1} for name in ("a/1", "a/2", "b/1", "0042")])
    return weftd


def test_attributes_are_set_on_all_that_match(weftd):
    weftd.write([{"sensor": name, "v": 1} for name in ("a/1", "a/2", "b/1")])
    live = weftd.connect()
    live.request("GET", "/v1/live?tag.hall=x")
    heard = (json.loads(line[5:]) for line in live.getresponse() if line.startswith(b"data:"))
    weftd.put("/v1/sensors", {"hall": "w"}, table="readings").expect(204)
    weftd.put("/v1/sensors", {"hall": "x"}, prefix="a/").expect(204)
    weftd.client("label", "--tag", "hall=x", "--search", "2", "--unset", "hall", "--set", "a=b", check=True)
    weftd.write([{"sensor": name, "v": 2} for name in ("b/1", "a/2", "a/1")])
    assert next(heard)["sensor"] == "a/1"
    assert halls(weftd.restart()) == {"a/1": "x", "a/2": None, "b/1": "w"}


def test_among_many_sensors_labels_select_as_they_now_stand(weftd):
    def selected(**tags):
        return [int(row[0][-3:]) for row in weftd.rows("/v1/sensors", **{f"tag.{k}": v for k, v in tags.items()})]

    def label(numbers, **attributes):
        items = [{"sensor": f"hall=w,n={number:03}", "attributes": attributes} for number in numbers]
        weftd.put("/v1/sensors", items).expect(204)

    weftd.write("".join(f"readings,hall=w,n={number:03} v=1\n" for number in range(700)))
    label(range(1, 700), hall="x", make="a")
    label([5, 300, 699], hall="y")
    label([300, 301], hall=None, make="y")
    label([650, 651], rare="yes")
    weftd.delete("/v1/readings", sensor="hall=w,n=650").expect(200)
    for _ in range(2):
        assert selected(hall="y") == [5, 699]
        assert selected(hall=["w", "y"]) == [0, 5, 300, 301, 699]
        assert selected(hall=["w", "y"], make="y") == [300, 301]
        assert selected(hall="x", n="256") == [256]
        assert weftd.query("/v1/tables/readings")["attributes"] == ["hall", "make", "n", "rare"]
        weftd.restart()
    label([651], rare=None)
    assert weftd.query("/v1/tables/readings")["attributes"] == ["hall", "make", "n"]


def test_a_mistake_labels_nothing(pumps):
    item = {"sensor": "a/1", "attributes": {"hall": "x"}}
    for query, body, status, says in [
            ("", {"hall": "x"}, 400, "which sensors"), ("namespace=default", {"hall": "x"}, 400, "which sensors"),
            ("prefix=", {"hall": "x"}, 400, "empty prefix"), ("search=+", {"hall": "x"}, 400, "no word"),
            ("prefix=c", {"hall": "x"}, 404, "no sensor"), ("sensor=a/1&sensor=c", {"hall": "x"}, 404, '"c"'),
            ("tag.sensr=a", {"hall": "x"}, 400, "did you mean"), ("prefix=a&filter=v>1", {}, 400, "filter"),
            ("prefix=a", [item], 400, "prefix"), ("", [item, {"sensor": "a/2"}], 400, "item 2"),
            ("", [item, item | {"attributes": {"hall": []}}], 400, "a string")]:
        pumps.put("/v1/sensors?" + query, body).expect(status, says)
    assert set(halls(pumps).values()) == {None}


def test_the_client_labels_sensors_from_a_file(weftd, tmp_path):
    names = [f"{number:04}" for number in range(3000)]
    weftd.write([{"sensor": name, "v": 1} for name in names])
    weftd.put("/v1/sensors/0001", {"note": "kept"}).expect(204)
    rows = "".join(f"{name};h{name[-1]};\r\n" for name in names[1:])
    file = tmp_path / "assets.csv"
    file.write_text(f'\ufeffSerial;hall;note\r\n0000;h0;"a; ""b"""\r\n\r\n{rows}gone;h1;\r\n', newline="")
    done = weftd.client("label", file, "--sensor-key", "serial")
    assert done.returncode == 1
    assert 'line 3003: table "readings" has no sensor "gone"' in done.stderr and "labelled 3000 " in done.stderr
    assert halls(weftd) == {name: "h" + name[-1] for name in names}
    assert [row[3].get("note") for row in weftd.rows("/v1/sensors", limit=3)] == ['a; "b"', "kept", None]


@pytest.mark.parametrize("text, says", [("id,hall\na/1,x\n", "--sensor-key"), ("", "--sensor-key"),
                                        ("sensor,hall\na/1,x\na/2,x,y\n", "line 3: the row has more cells"),
                                        ('sensor,hall\na/1,x\na/2,"x\n', "line 3: a quote")])
def test_a_bad_file_labels_nothing(pumps, text, says):
    done = pumps.client("label", "-", input=text)
    assert done.returncode == 2 and says in done.stderr
    assert set(halls(pumps).values()) == {None}


def test_labels_that_do_not_fit_the_memory_budget_are_refused_whole(start_weftd):
    weftd = start_weftd("--memory", "64MiB")
    weftd.write("\n".join(f"readings,sensor=s{number} v=1" for number in range(5000)))
    weftd.put("/v1/sensors", {f"a{number}": "x" for number in range(30)}, prefix="s").expect(413, "memory")
    assert weftd.query("/v1/tables/readings")["attributes"] == ["sensor"]
