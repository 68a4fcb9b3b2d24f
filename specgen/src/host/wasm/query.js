/** The classes of the statuses of `specgen_result`, and its fields' offsets. */
const STATUSES = [null, Trap, null, BadValue, BadValue, BadValue, QueryError, LateEvent, StateFull];
const TOO_SMALL = 2;
const [COUNT, REQUEST, COLUMN, CAUSE, RESULT_BYTES] = [4, 8, 12, 16, 20];
const NO_REQUEST = 0xffffffff;
/** The requests of a batch that go into the module at a time. */
const BLOCK = 1024;
const MESSAGE_BYTES = 4096;

function asBytes(source) {
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  throw wrongType(source);
}

async function readBytes(source) {
  if (typeof source === "string" || source instanceof URL) {
    const isFile = source instanceof URL ? source.protocol === "file:" : !/^https?:/.test(source);
    if (isFile && globalThis.process?.versions?.node) {
      // As a variable, so that a bundler for browsers does not look for it.
      const files = "node:fs/promises";
      return (await import(/* webpackIgnore: true */ /* @vite-ignore */ files)).readFile(source);
    }
    source = await fetch(source);
  }
  if (typeof source?.arrayBuffer !== "function") return asBytes(source);
  if (source.ok === false) throw new QueryError(`cannot read ${source.url}: status ${source.status}`);
  return new Uint8Array(await source.arrayBuffer());
}

function asLimit(limit = 0, most = 2 ** 32 - 1) {
  if (!(limit >= 0) || (typeof limit !== "bigint" && !Number.isInteger(limit))) {
    throw new BadValue("a limit is a whole number, and is not negative");
  }
  return limit > most ? most : limit;
}

/** One instance of the module. Its other methods are run through `call`. */
class Instance {
  #arena;
  #result;
  #data = 0;
  #isBusy = false;
  #fault = null;
  /** The rows that a call of the shape `many` last needed room for. */
  #capacity = 0;

  constructor(wasm, { arenaLimit, workLimit }) {
    this.wasm = wasm;
    this.#arena = wasm.specgen_arena_new(Number(asLimit(arenaLimit)));
    wasm.specgen_arena_set_work_limit(this.#arena, BigInt(asLimit(workLimit, 2n ** 64n - 1n)));
    this.memory = new Memory(wasm);
    this.#result = this.memory.alloc(RESULT_BYTES);
  }

  /** Runs `work`, with no other call between. */
  call(work, a, b, c) {
    if (this.#fault !== null) throw new QueryError(`the module has failed, so load it again: ${this.#fault.message}`);
    if (this.#isBusy) throw new QueryError("a request's getter cannot call the query");
    this.#isBusy = true;
    try {
      this.memory.refresh();
      this.memory.reset();
      return work.call(this, a, b, c);
    } catch (error) {
      // It stopped half way, so its memory cannot be trusted.
      if (error instanceof WebAssembly.RuntimeError) this.#fault = error;
      throw error;
    } finally {
      this.#isBusy = false;
    }
  }

  /** Calls a function of the module that gives a result, and gives the status. */
  #invoke(target, state, a, b, c, d) {
    const [result, data, arena] = [this.#result, this.#data, this.#arena];
    if (HAS_STREAM && HAS_PACK) target(result, data, state, a, b, c, arena);
    else if (HAS_STREAM) target(result, state, a, b, c, arena);
    else if (HAS_PACK) target(result, data, a, b, c, d, arena);
    else target(result, a, b, c, d, arena);
    this.memory.refresh();
    return this.memory.word(result);
  }

  #failure(first) {
    const [memory, result] = [this.memory, this.#result];
    const request = memory.word(result + REQUEST);
    const [column, cause] = [COLUMN, CAUSE].map((at) => memory.endedText(memory.word(result + at)));
    return new STATUSES[memory.word(result)](cause, request === NO_REQUEST ? null : first + request, column || null);
  }

  #write(at, row, position) {
    try {
      writeRow(this.memory, at, row);
    } catch (error) {
      throw inRow(error, position);
    }
  }

  /** Answers the rows that were written, and gives where their answers are. */
  #run(target, state, requests, count, first) {
    for (let capacity = Math.max(count, this.#capacity); ; ) {
      const out = this.memory.take(capacity * SIZE_OUT);
      const status = HAS_STREAM
        ? this.#invoke(target, state, requests, out, capacity)
        : this.#invoke(target, state, requests, count, out, capacity);
      if (status === 0) return out;
      if (status !== TOO_SMALL) throw this.#failure(first);
      capacity = this.#capacity = this.memory.word(this.#result + COUNT);
    }
  }

  #read(out, answers) {
    const count = this.memory.word(this.#result + COUNT);
    for (let row = 0; row < count; row++) answers.push(readRow(this.memory, out + row * SIZE_OUT));
    return answers;
  }

  one(row, target, state) {
    const request = this.memory.take(SIZE_IN);
    this.#write(request, row, 0);
    const out = this.#run(target, state, request, 1, 0);
    if (SHAPE === "many") return this.#read(out, []);
    return this.memory.word(this.#result + COUNT) === 0 ? null : readRow(this.memory, out);
  }

  batch(rows, target, state) {
    // A request's rows may stand anywhere, and an event needs those before it.
    const block = HAS_STREAM ? 1 : GROUP.length > 0 ? rows.length : BLOCK;
    const answers = [];
    try {
      for (let first = 0; first < rows.length; first += block) {
        const count = Math.min(block, rows.length - first);
        this.memory.reset();
        const requests = this.memory.take(count * SIZE_IN);
        for (let row = 0; row < count; row++) this.#write(requests + row * SIZE_IN, rows[first + row], first + row);
        this.#read(this.#run(target, state, requests, count, first), answers);
      }
    } catch (error) {
      if (HAS_STREAM && error instanceof QueryError) error.answers = answers;
      throw error;
    }
    return answers;
  }

  json(text, state) {
    const [memory, wasm, slice] = [this.memory, this.wasm, this.memory.take(8)];
    memory.putText(slice, text);
    const target = HAS_STREAM ? wasm.specgen_run_one_json : wasm.specgen_run_json;
    const status = this.#invoke(target, state, memory.word(slice), memory.word(slice + 4), slice, this.#arena);
    if (status !== 0) throw this.#failure(0);
    return memory.getText(slice);
  }

  /** Hands some bytes to a function that makes an object of them, or says why not. */
  open(bytes, target, Class) {
    const [message, start] = [this.memory.take(MESSAGE_BYTES), this.memory.alloc(bytes.length)];
    this.memory.bytes.set(bytes, start);
    const made = target(start, bytes.length, message, MESSAGE_BYTES);
    this.wasm.specgen_free(start, bytes.length);
    this.memory.refresh();
    if (made === 0) throw new Class(this.memory.endedText(message));
    return made;
  }

  setPack(bytes) {
    const data = this.open(bytes, this.wasm.specgen_data_from_bytes, PackError);
    this.wasm.specgen_data_free(this.#data);
    this.#data = data;
  }

  fingerprint() {
    const wasm = this.wasm;
    return this.memory.endedText((HAS_PACK ? wasm.specgen_data_fingerprint(this.#data) : wasm.specgen_fingerprint()) >>> 0);
  }

  save(state) {
    const size = this.wasm.specgen_state_save(state, 0, 0) >>> 0;
    const start = this.memory.alloc(size);
    this.wasm.specgen_state_save(state, start, size);
    this.memory.refresh();
    const saved = this.memory.bytes.slice(start, start + size);
    this.wasm.specgen_free(start, size);
    return saved;
  }
}

const forgotten = new FinalizationRegistry(([wasm, state]) => wasm.specgen_state_free(state));

class State {
  #instance;
  #address;

  constructor(instance, address) {
    this.#instance = instance;
    this.#address = address;
    forgotten.register(this, [instance.wasm, address], this);
  }

  /** Where a state is in that instance's memory. */
  static in(instance, state) {
    if (!(state instanceof State) || state.#instance !== instance || state.#address === 0) {
      throw new StateError("pass a state from this query's newState or loadState, which has not been freed");
    }
    return state.#address;
  }

  get #here() {
    return State.in(this.#instance, this);
  }

  get events() {
    return Number(this.#instance.wasm.specgen_state_events(this.#here));
  }

  get bytes() {
    return this.#instance.wasm.specgen_state_bytes(this.#here) >>> 0;
  }

  get limit() {
    return this.#instance.wasm.specgen_state_limit(this.#here) >>> 0;
  }

  set limit(bytes) {
    this.#instance.wasm.specgen_state_set_limit(this.#here, Number(asLimit(bytes)));
  }

  save() {
    return this.#instance.call(this.#instance.save, this.#here);
  }

  free() {
    this.#instance.call(this.#instance.wasm.specgen_state_free, this.#address);
    forgotten.unregister(this);
    this.#address = 0;
  }
}

/** Its functions need no `this`, so they can be passed around. */
function queryOf(instance) {
  const wasm = instance.wasm;
  const run = HAS_STREAM ? wasm.specgen_run_one : wasm.specgen_run;
  const address = (state) => (HAS_STREAM ? State.in(instance, state) : 0);
  const inferBatch = (rows, state) => {
    if (typeof rows?.[Symbol.iterator] !== "function") throw wrongType(rows);
    return instance.call(instance.batch, Array.isArray(rows) ? rows : [...rows], run, address(state));
  };
  const query = {
    get fingerprint() {
      return instance.call(instance.fingerprint);
    },
    infer: GROUP.length > 0 ? inferBatch : (row, state) => instance.call(instance.one, row, run, address(state)),
    inferBatch,
    inferJson: (text, state) => instance.call(instance.json, text, address(state)),
  };
  if (HAS_STREAM) {
    query.peek = (event, state) => instance.call(instance.one, event, wasm.specgen_peek_one, address(state));
    query.newState = (limit) => new State(instance, instance.call(wasm.specgen_state_new, Number(asLimit(limit))));
    query.loadState = (saved) =>
      new State(instance, instance.call(instance.open, asBytes(saved), wasm.specgen_state_load, StateError));
  }
  if (HAS_PACK) {
    query.loadPack = async (pack) => {
      const bytes = await readBytes(pack).catch((error) => {
        throw new PackError(`cannot read the pack: ${error.message}`);
      });
      instance.call(instance.setPack, bytes);
    };
  }
  return query;
}

export async function load(...given) {
  const [pack, options = {}] = HAS_PACK ? given : [null, ...given];
  const source = options.wasm ?? besideThisFile();
  const module = source instanceof WebAssembly.Module ? source : await WebAssembly.compile(await readBytes(source));
  const { exports } = await WebAssembly.instantiate(module);
  const instance = new Instance(exports, options);
  const identity = HAS_PACK ? exports.specgen_signature : exports.specgen_fingerprint;
  if (!identity || instance.memory.endedText(identity() >>> 0) !== IDENTITY) {
    throw new QueryError("the wasm file is not the one that was built with this script");
  }
  const query = queryOf(instance);
  if (HAS_PACK) await query.loadPack(pack);
  return query;
}
