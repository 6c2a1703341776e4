// Usage: node write.js URL TOKEN. Writes as the client's manual does, and prints what became of a bad line.
import { InfluxDB, Point } from "@influxdata/influxdb-client";

const [url, token] = process.argv.slice(2);
const writer = new InfluxDB({ url, token }).getWriteApi("any-org", "field trial", "ms", { maxRetries: 0 });

// Enough for the client to compress them.
for (let i = 0; i < 100; i++) {
  writer.writePoint(
    new Point("soil")
      .tag("plot", "north 1")
      .floatField("moisture", 0.25)
      .intField("step", i)
      .booleanField("wet", true)
      .stringField("note", 'a "b"')
      .timestamp(1700000000000 + i),
  );
}
await writer.flush();

writer.writeRecord("soil moisture=");
await writer.close().catch((error) => console.log(JSON.stringify([error.statusCode, error.code, error.message])));
