// Usage: read.js duckdb|arrow-js FILE... Prints, for each file, its columns' names, types and cells as JSON.
const fs = require("node:fs");
const arrow = require("apache-arrow");
const { connect } = require("./duckdb.js");

async function withDuckDB(connection, file) {
  const result = await connection.runAndReadAll("FROM read_parquet($1)", [file]);
  const columns = result.getColumns();
  return result.columnNames().map((name, place) => [
    name,
    String(result.columnType(place)),
    (columns[place] ?? []).map((cell) => cell?.nanos ?? (cell?.micros === undefined ? cell : cell.micros * 1000n)),
  ]);
}

/** A vector's own `get` would round times to milliseconds. */
const times = (vector) =>
  vector.data.flatMap((part) => Array.from({ length: part.length }, (_, row) => (part.getValid(row) ? part.values[row] : null)));

function withArrow(file) {
  const table = arrow.tableFromIPC(fs.readFileSync(file));
  return table.schema.fields.map(({ name, type }, place) => {
    const vector = table.getChildAt(place);
    return [name, String(type), arrow.DataType.isTimestamp(type) ? times(vector) : [...vector]];
  });
}

/** Python reads these marks back, so that no digit and no zero's sign is lost. */
function exactly(_, value) {
  if (typeof value === "bigint") return { int: String(value) };
  return typeof value === "number" ? { float: Object.is(value, -0) ? "-0" : String(value) } : value;
}

(async ([reader, ...files]) => {
  const connection = await connect();
  const tables = [];
  for (const file of files) tables.push(reader === "duckdb" ? await withDuckDB(connection, file) : withArrow(file));
  console.log(JSON.stringify(tables, exactly));
})(process.argv.slice(2));
