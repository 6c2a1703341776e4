// Usage: sql.js STATEMENT... Prints the rows that DuckDB gives for each, as JSON.
const { connect } = require("./duckdb.js");

async function main(statements) {
  const connection = await connect();
  const answers = [];
  for (const statement of statements) answers.push((await connection.runAndReadAll(statement)).getRowsJson());
  console.log(JSON.stringify(answers));
}

main(process.argv.slice(2));
