"""The same SQL on a current ClickHouse, embedded through the npm package chdb."""
# flake8: noqa: F401, F403, F811
import shutil

import pytest
import test_query_model as model
from clickhouse import Server, free_ports, new_database, store_settings
from cluster_pushdown import *
from harness import wait_until
from npm import installed_copy
from test_arithmetic import (plant, test_a_derived_column_follows_the_stored_ones_and_needs_its_operands,
                             test_the_latest_derived_value_is_of_one_reading_and_a_computed_one_of_the_newest_cells)
from test_cluster_ageing import (site, test_a_snapshot_replaces_the_catalogs_history_and_says_the_same,
                                 test_every_sensor_of_a_large_fleet_loses_its_surplus_versions,
                                 test_purged_deletes_leave_queries_and_an_old_log_does_not_undo_them)
from test_cluster_server import (test_a_fleet_is_read_whole_across_stretches_of_time,
                                 test_a_large_delete_and_a_drop_give_their_space_back,
                                 test_filters_are_exact_and_failing_rows_stay_in_clickhouse,
                                 test_latest_values_are_found_however_long_each_column_has_been_silent,
                                 test_names_and_values_stay_text, test_totals_are_exact_and_come_without_their_cells)
from test_influxql_subqueries import test_each_series_of_a_subquery_is_filled_and_limited_on_its_own
from test_management import test_namespaces_and_tables_are_listed_and_dropped
from test_reading import test_a_long_result_is_whole_in_every_format


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = installed_copy("cluster/chdb", tmp_path_factory.mktemp("current"))
    [port] = free_ports(1)
    running = Server(folder, port, ["node", "server.js", str(port)])
    try:
        assert int(running.start().sql("SELECT version()").split(".")[0]) >= 25
        wait_until(lambda: int(running.sql("SELECT uptime()")) >= 3)  # Or the first writes are sent again.
        yield running
    finally:
        running.kill()
        shutil.rmtree(folder / "node_modules")


@pytest.fixture(scope="module")
def store_config(server):
    return lambda: store_settings([server.url], database=new_database())


def test_the_model(start_weftd):
    model.test_both_stored_tables_agree_with_a_naive_evaluator(start_weftd, seed=3, steps_taken=80)
