// Answers each line of JSON through the marshaller, and sees that `infer` and `inferJson` agree.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const { load, GROUP, SHAPE } = await import(pathToFileURL(process.argv[2]));
const query = await load();
const [state, twin] = [query.newState?.(), query.newState?.()];
// JSON.stringify would drop the sign of a zero, and refuses a bigint.
const mark = (_, it) => (Object.is(it, -0) ? "#-0.0#" : typeof it === "bigint" ? `#${it}#` : it);

for (const line of readFileSync(0, "utf8").trim().split("\n")) {
  const given = JSON.parse(line);
  const answer = Array.isArray(given) ? query.inferBatch(given) : query.infer(given, state);
  if (Array.isArray(given) && GROUP.length === 0) {
    const each = given.map((row) => query.infer(row));
    assert.deepEqual(SHAPE === "many" ? each.flat() : each.filter((row) => row !== null), answer);
  }
  console.log(JSON.stringify(answer, mark).replace(/"#([-.\d]+)#"/g, "$1"));
  console.log(query.inferJson(line, twin));
}
