// Usage: node server.js PORT. Puts as much of ClickHouse's HTTP interface as Weft uses in front of the embedded engine.
const { writeFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { buffer } = require("node:stream/consumers");
const { Session } = require("chdb");

const session = new Session("data");
const HTTP_ONLY = ["query", "wait_end_of_query"];

async function run(parameters, body) {
  // An unknown setting is an error here, as it is on a server.
  for (const [name, value] of parameters) if (!HTTP_ONLY.includes(name)) session.query(`SET ${name} = ${value}`);
  let sql = body.toString();
  if (parameters.has("query")) {
    writeFileSync("rows", body);
    sql = parameters.get("query").replace("FORMAT", "FROM INFILE 'rows' FORMAT");
  }
  return (await session.queryAsync(sql, { format: "TabSeparated" })).bytes();
}

let turn = Promise.resolve();
createServer(async (request, response) => {
  const body = await buffer(request);
  if (request.method === "GET") return response.end();
  turn = turn
    .then(() => run(new URL(request.url, "http://localhost").searchParams, body))
    .then((bytes) => response.end(bytes), (error) => response.writeHead(500).end(error.message));
}).listen(Number(process.argv[2]), "127.0.0.1");
