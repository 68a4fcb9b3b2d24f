// Prints the nanoseconds a request in the best pass, one request a call.
import { readFileSync } from "node:fs";

const requests = JSON.parse(readFileSync("requests.json", "utf8"));

async function specgen() {
  const query = await (await import("./q.mjs")).load();
  return () => {
    for (const request of requests) globalThis.kept = query.infer(request);
  };
}

async function onnx() {
  const { env, InferenceSession, Tensor } = await import("onnxruntime-web");
  env.wasm.numThreads = 1;
  const session = await InferenceSession.create(readFileSync("model.onnx"), { logSeverityLevel: 3 });
  const all = new Float32Array(Uint8Array.from(readFileSync("features.bin")).buffer);
  const width = all.length / requests.length;
  const feeds = requests.map((_, at) => ({ x: new Tensor(all.slice(at * width, (at + 1) * width), [1, width]) }));
  return async () => {
    for (const feed of feeds) globalThis.kept = await session.run(feed, ["probabilities"]);
  };
}

const pass = await { specgen, onnx }[process.argv[2]]();
let best = Infinity;
for (const end = performance.now() + 2000; performance.now() < end; ) {
  const start = performance.now();
  await pass();
  best = Math.min(best, performance.now() - start);
}
console.log((best * 1e6) / requests.length);
