// Writes files with DuckDB and with Arrow for JavaScript, into the current folder.
const fs = require("node:fs");
const arrow = require("apache-arrow");
const { connect } = require("./duckdb.js");

const TYPES = `SELECT TIMESTAMPTZ '2024-06-01 12:00:00.000001+00' AS time, '0001' AS sensor, true AS bool,
  (-128)::TINYINT AS int8, (-9223372036854775807 - 1)::BIGINT AS int64, 255::UTINYINT AS uint8,
  4294967295::UINTEGER AS uint32, 18446744073709551615::UBIGINT AS uint64, 1.5::FLOAT AS float32, 0.1::DOUBLE AS float64,
  'nan'::DOUBLE AS nan, NULL AS nothing, 'küche 007' AS text, 'on'::ENUM('off', 'on') AS category, (-21.3)::DECIMAL(4, 1) AS decimal,
  1234567890123.456::DECIMAL(18, 3) AS decimal64, 9007199254740993::DECIMAL(38, 2) AS decimal128, DATE '2024-02-29' AS day,
  TIME '18:30:00.25' AS clock, TIMESTAMP_NS '2024-01-01 00:00:00.000000001' AS since,
  UUID '123e4567-e89b-12d3-a456-426614174000' AS id`;
const LONG = `SELECT make_timestamp(1717200000000000 + i * 1000000) AS time, 's' || i % 3 AS sensor,
  CASE WHEN i % 7 > 0 THEN i / 4 END AS level, i * i - 1000 AS count, (i % 100 - 50)::INTEGER AS small,
  CASE WHEN i % 5 > 0 THEN i % 3 = 0 END AS open, CASE WHEN i % 11 > 0 THEN 'a note on reading ' || i END AS note
  FROM range(5000) AS rows(i)`;

(async () => {
  const connection = await connect();
  await connection.run(`COPY (${TYPES}) TO 'types-duckdb.parquet'`);
  await connection.run(`COPY (${TYPES}) TO 'types-duckdb-v2.parquet' (PARQUET_VERSION V2)`);
  await connection.run(`COPY (${LONG}) TO 'long-duckdb.parquet'`);
  await connection.run(`COPY (${LONG}) TO 'long-duckdb-v2.parquet' (PARQUET_VERSION V2, COMPRESSION zstd, ROW_GROUP_SIZE 2048)`);

  const column = (type, cell) => arrow.vectorFromArray(Array.from({ length: 5000 }, (_, i) => cell(i)), type);
  const table = new arrow.Table({
    time: column(new arrow.TimestampMillisecond(), (i) => 1717200000000 + i * 1000),
    sensor: column(undefined, (i) => `s${i % 3}`),
    level: column(new arrow.Float64(), (i) => (i % 7 ? i / 4 : null)),
    count: column(new arrow.Int64(), (i) => BigInt(i * i - 1000)),
    small: column(new arrow.Int32(), (i) => (i % 100) - 50),
    open: column(new arrow.Bool(), (i) => (i % 5 ? i % 3 === 0 : null)),
    note: column(new arrow.Utf8(), (i) => (i % 11 ? `a note on reading ${i}` : null)),
  });
  for (const form of ["stream", "file"]) fs.writeFileSync(`long-js-${form}.arrow`, arrow.tableToIPC(table, form));
})();
