"""The embedded store's own tests, on one ClickHouse server."""
# flake8: noqa: F401, F403, F811
import os

import pytest
import test_forwarding as sites
import test_query_model as model
from clickhouse import new_database, server, store_settings
from cluster_pushdown import *
from harness import Weftd
from test_ageing import *
from test_alerts import (hook, test_selectors_and_derived_columns_are_those_of_a_query,
                         test_silence_fires_and_resolves_but_not_for_the_daemons_own_absence)
from test_arithmetic import *
from test_client import test_export_and_import_move_a_namespace_exactly
from test_influxql import (test_a_field_that_holds_numbers_gives_only_numbers, test_retention_policies_stay_apart,
                           test_sensors_with_ids_of_sixteen_kibibytes_are_stored_and_found,
                           test_show_follows_conditions_on_time_and_fields,
                           test_totals_of_stored_blocks_leave_out_a_numeric_fields_text)
from test_influxql_subqueries import test_each_series_of_a_subquery_is_filled_and_limited_on_its_own
from test_labels import test_attributes_are_set_on_all_that_match, test_the_client_labels_sensors_from_a_file
from test_management import *
from test_meters import *
from test_mqtt import (broker, test_a_replay_stores_what_was_missed_once_and_replaces_nothing,
                       test_topics_give_sensors_attributes, test_topics_name_sensors_and_columns_for_json_lines_and_bare_values)
from test_preview import test_a_preview_refuses_what_the_write_will
from test_reading import *
from test_tenants import (tenants, test_a_tenant_changes_only_its_own_sensors_and_never_its_tag,
                          test_no_answer_to_a_tenant_depends_on_what_another_has)
from test_udp import test_datagrams_are_stored_and_bad_ones_listed, test_stopping_stores_the_datagrams_that_have_arrived
from test_units import test_senders_fill_units_in_and_the_setting_changes_them


@pytest.fixture(scope="module")
def store_config(server):
    return lambda: store_settings([server.url], database=new_database())


@pytest.mark.parametrize("seed", model.SEEDS if "WEFT_SEEDS" in os.environ else model.SEEDS[:2])
def test_the_model(start_weftd, seed):
    model.test_both_stored_tables_agree_with_a_naive_evaluator(start_weftd, seed)


def test_a_rename_is_refused_by_name(weftd):
    weftd.write({"sensor": "a", "v": 1})
    weftd.post("/v1/rename?sensor=a&as=b").expect(400, "embedded store")


def test_it_is_the_centre_for_a_site_with_the_embedded_store(weftd, tmp_path):
    with Weftd(tmp_path / "site", config=sites.forward(weftd)) as site:
        site.write(sites.fleet(10, 10))
        site.put("/v1/sensors/id=3", {"room": "lab"}).expect(204)
        site.put("/v1/tables/readings", {"units": {"v": "bar"}}).expect(200)
        sites.settle(site)
        for facts in (sites.cells, sites.attributes, sites.units):
            assert facts(weftd) == facts(site)
