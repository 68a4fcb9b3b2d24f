// Tests of the marshaller, on the modules in the current folder.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

const imported = (name) => import(pathToFileURL(`${name}.mjs`));
const [types, checked, priced, counted] = await Promise.all(["every_type", "checked", "priced", "counted"].map(imported));

const VALUES = {
  flag: true,
  tiny: -128,
  unsigned: 2n ** 64n - 1n,
  huge: -(10n ** 38n) + 1n,
  uhuge: 2n ** 128n - 1n,
  single: 0.5,
  double: NaN,
  price: "-0.50",
  wide: "12345678.000000000000000000000000000001",
  'a "b" */ é': "\ufeffgröße\0🐧",
  size: "large",
  blob: Uint8Array.of(0, 255),
  id: "f81d4fae-7dec-11d0-a765-00a0c91e6bf6",
  day: "1969-12-31",
  clock: "23:59:59.999999",
  moment: "1969-12-31T23:59:59.5",
  seconds: "infinity",
  nanos: "2024-02-29T12:00:00.000000001",
  span: "3 days 04:05:06.7",
  words: [["a".repeat(300000), null], null, []],
  vector: [1.5, null],
  points: [{ x: 1, class: ["c"] }, null],
  counts: new Map([["a", 1], ["b", null]]),
  document: "[1, 2.50]",
  zoned: "2024-02-29T12:00:00Z",
};
const NULLS = Object.fromEntries(Object.keys(VALUES).map((key) => [key, null]));
const answerTo = (row) => ({ ...row, pair: [row.tiny, row.size], ["__proto__"]: row.flag });

test("every type comes back", async () => {
  const query = await types.load();
  const rows = Array.from({ length: 40 }, (_, at) => (at % 3 ? VALUES : NULLS));
  assert.deepEqual(query.inferBatch(rows), rows.map(answerTo));
});

test("other forms mean the same", async () => {
  const query = await types.load();
  const others = { tiny: -128n, price: -0.5, zoned: new Date("2024-02-29T12:00Z"), counts: { a: 1, b: null }, more: 1 };
  assert.deepEqual(query.infer({ ...VALUES, ...others }), answerTo(VALUES));
  const row = query.infer({ ...VALUES, unsigned: 5, vector: Float32Array.of(1, 2), day: new Date(0) });
  assert.deepEqual([row.unsigned, row.vector, row.day], [5n, [1, 2], "1970-01-01"]);
});

test("a value that would change is an error", async () => {
  const query = await types.load();
  for (const [column, value, name] of [
    ["flag", 1, "WrongType"],
    ["tiny", undefined, "MissingColumn"],
    ["tiny", "5", "WrongType"],
    ["tiny", 1.5, "WrongType"],
    ["tiny", 128, "BadValue"],
    ["tiny", 2 ** 32, "BadValue"],
    ["unsigned", -1, "BadValue"],
    ["unsigned", 2 ** 53, "BadValue"],
    ["huge", 2n ** 127n, "BadValue"],
    ["single", 1e300, "BadValue"],
    ["double", "1", "WrongType"],
    ["price", 0.001, "BadValue"],
    ["document", "\ud800", "BadValue"],
    ["size", "huge", "BadValue"],
    ["day", new Date(1), "BadValue"],
    ["day", 0, "WrongType"],
    ["words", [[undefined]], "WrongType"],
    ["words", "abc", "WrongType"],
    ["vector", [1], "BadValue"],
    ["points", [{ x: 1 }], "MissingColumn"],
    ["counts", [[null, 1]], "BadValue"],
  ]) {
    assert.throws(() => query.inferBatch([NULLS, { ...VALUES, [column]: value }]), { name, row: 1 }, column);
    assert.throws(() => query.infer({ ...VALUES, [column]: value }), { column });
  }
  assert.throws(() => query.infer(null), types.WrongType);
  assert.deepEqual(query.infer(VALUES), answerTo(VALUES));
});

test("a trap names its row and its column, and the next call works", async () => {
  const query = await checked.load({ arenaLimit: 1 << 20 });
  const row = { n: 1, name: "a", size: 2, vector: null };
  const rows = [...Array(1500).fill(row), { ...row, n: 2 ** 30 }];
  assert.throws(() => query.inferBatch(rows), { name: "Trap", row: 1500, column: "twice" });
  assert.throws(() => query.infer({ ...row, n: null }), { name: "BadValue", column: "n" });
  for (const size of [1 << 21, 2 ** 32 + 1]) assert.throws(() => query.infer({ ...row, size }), checked.Trap);
  assert.throws(() => query.infer({ ...row, get n() { return query.infer(row).twice; } }), /getter/);
  assert.equal(query.infer({ ...row, name: null }), null);
  assert.deepEqual(query.infer(row), { twice: 2, shout: "a!", long: 2n, vector: null });
});

test("a module has no imports, and a script takes only its own", async () => {
  const wasm = await WebAssembly.compile(readFileSync("counted.wasm"));
  assert.deepEqual(WebAssembly.Module.imports(wasm), []);
  await assert.rejects(checked.load({ wasm }), /not the one that was built with this script/);
});

test("packs", async () => {
  await assert.rejects(priced.load("cut.pack"), priced.PackError);
  const query = await priced.load("1.5.pack");
  assert.deepEqual([query.infer({ item: "tea" }), query.fingerprint], [{ price: 1.5 }, process.env.FINGERPRINT]);
  await query.loadPack(readFileSync("2.5.pack"));
  await assert.rejects(query.loadPack("no.pack"), priced.PackError);
  assert.equal(query.inferJson('{"item": "tea"}'), '{"price":2.5}');
});

test("a stream, whose saved state is that of every host", async () => {
  const query = await counted.load();
  const state = query.loadState(readFileSync("python.state"));
  assert.equal(query.peek({ t: 5, x: 0 }, state).n, 3n);
  assert.throws(
    () => query.inferBatch([{ t: 5, x: 0 }, { t: 1, x: 0 }], state),
    (error) => error instanceof counted.LateEvent && error.row === 1 && error.answers[0].n === 3n,
  );
  const copy = query.loadState(state.save());
  assert.deepEqual([copy.events, query.infer({ t: 6, x: 0 }, copy).n], [3, 4n]);
  assert.throws(() => query.loadState(state.save().slice(1)), counted.StateError);
  assert.throws(() => query.infer({ t: 1, x: 0 }, query.newState(1)), counted.StateFull);
  state.free();
  assert.throws(() => query.infer({ t: 9, x: 0 }, state), counted.StateError);
});
