const { DuckDBInstance } = require("@duckdb/node-api");

/** Parquet is built in, so nothing is ever downloaded. */
exports.connect = async () => {
  const options = { autoinstall_known_extensions: "false", autoload_known_extensions: "false", threads: "1" };
  return (await DuckDBInstance.create(":memory:", options)).connect();
};
