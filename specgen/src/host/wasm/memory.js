const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const LONE_SURROGATE = /\p{Surrogate}/u;
/** Up to so many characters, a loop is quicker than a call of the encoder or the decoder. */
const SHORT = 24;
const SPELT_BYTES = 128;
const FIRST_CHUNK = 1 << 16;

function entriesOf(map) {
  if (typeof map !== "object") throw wrongType(map);
  return Array.from(Symbol.iterator in map ? map : Object.entries(map), needed);
}

/** A module's memory, with room for the values of one call. */
class Memory {
  #wasm;
  /** The start and the size of each piece of that room. The last is in use, from `#next` to `#end`. */
  #chunks = [];
  #next = 0;
  #end = 0;
  #spelt;

  constructor(wasm) {
    this.#wasm = wasm;
    this.bytes = new Uint8Array(wasm.memory.buffer);
    this.view = new DataView(wasm.memory.buffer);
    this.#spelt = this.alloc(SPELT_BYTES);
  }

  /** After any call of the module, since its memory may have grown, which empties the old views. */
  refresh() {
    if (this.bytes.length === 0) {
      this.bytes = new Uint8Array(this.#wasm.memory.buffer);
      this.view = new DataView(this.#wasm.memory.buffer);
    }
  }

  alloc(size) {
    const at = size < 2 ** 31 ? this.#wasm.specgen_alloc(size) >>> 0 : 0;
    this.refresh();
    if (at === 0) throw new Trap("Out of Memory Error: the module's memory is full");
    return at;
  }

  /** Takes back all the room of the last call. */
  reset() {
    while (this.#chunks.length > 1) this.#wasm.specgen_free(...this.#chunks.shift());
    if (this.#chunks.length > 0) this.#next = this.#chunks[0][0];
  }

  /** Room that is aligned for any value. */
  take(size) {
    const padded = size < 2 ** 30 ? (size + 15) & -16 : Math.ceil(size / 16) * 16;
    if (padded >= this.#end - this.#next) {
      const bytes = Math.max(padded + 16, FIRST_CHUNK, Math.min(2 * (this.#chunks.at(-1)?.[1] ?? 0), 1 << 28));
      this.#next = this.alloc(bytes);
      this.#end = this.#next + bytes;
      this.#chunks.push([this.#next, bytes]);
    }
    this.#next += padded;
    return this.#next - padded;
  }

  word(at) {
    return this.view.getUint32(at, true);
  }

  #putWords(at, first, second) {
    this.view.setUint32(at, first, true);
    this.view.setUint32(at + 4, second, true);
  }

  putFlag(at, value) {
    if (value === undefined) needed(value);
    this.bytes[at] = value === null ? 0 : 1;
    return value !== null;
  }

  putBoolean(at, value) {
    if (typeof value !== "boolean") throw wrongType(value);
    this.bytes[at] = value ? 1 : 0;
  }

  getBoolean(at) {
    return this.bytes[at] !== 0;
  }

  putInt(at, value, bits, isSigned) {
    if (typeof value === "bigint") value = Number(value);
    else if (!Number.isInteger(value)) throw wrongType(value);
    const spare = 32 - bits;
    if ((isSigned ? (value << spare) >> spare : (value << spare) >>> spare) !== value) throw outOfRange();
    if (bits === 32) this.view.setInt32(at, value, true);
    else if (bits === 16) this.view.setInt16(at, value, true);
    else this.bytes[at] = value;
  }

  getInt(at, bits, isSigned) {
    const spare = 32 - bits;
    const raw = bits === 32 ? this.view.getInt32(at, true) : bits === 16 ? this.view.getInt16(at, true) : this.bytes[at];
    return isSigned ? (raw << spare) >> spare : (raw << spare) >>> spare;
  }

  putBigInt(at, value, bits, isSigned) {
    if (typeof value !== "bigint") {
      if (!Number.isInteger(value)) throw wrongType(value);
      if (!Number.isSafeInteger(value)) throw new BadValue("the number may have lost digits: pass a bigint");
      if (bits === 64 && value === value >>> 0) return this.#putWords(at, value, 0);
      value = BigInt(value);
    }
    if (bits === 64) {
      if ((isSigned ? BigInt.asIntN(64, value) : BigInt.asUintN(64, value)) !== value) throw outOfRange();
    } else {
      if ((isSigned ? BigInt.asIntN(128, value) : BigInt.asUintN(128, value)) !== value) throw outOfRange();
      this.view.setBigInt64(at + 8, value >> 64n, true);
    }
    this.view.setBigInt64(at, value, true);
  }

  getBigInt(at, bits, isSigned) {
    const last = at + bits / 8 - 8;
    const high = isSigned ? this.view.getBigInt64(last, true) : this.view.getBigUint64(last, true);
    return bits === 64 ? high : (high << 64n) | this.view.getBigUint64(at, true);
  }

  putDouble(at, value) {
    if (typeof value !== "number") {
      if (typeof value !== "bigint") throw wrongType(value);
      value = Number(value);
      if (!Number.isFinite(value)) throw outOfRange();
    }
    this.view.setFloat64(at, value, true);
  }

  getDouble(at) {
    return this.view.getFloat64(at, true);
  }

  putFloat(at, value) {
    if (typeof value !== "number" && typeof value !== "bigint") throw wrongType(value);
    const narrow = Math.fround(Number(value));
    if (Math.abs(narrow) === Infinity && narrow !== value) throw outOfRange();
    this.view.setFloat32(at, narrow, true);
  }

  getFloat(at) {
    return this.view.getFloat32(at, true);
  }

  putText(at, text) {
    if (typeof text !== "string") throw wrongType(text);
    const length = text.length;
    if (length <= SHORT) {
      const start = this.take(length);
      const bytes = this.bytes;
      let all = 0;
      for (let index = 0; index < length; index++) {
        const code = text.charCodeAt(index);
        bytes[start + index] = code;
        all |= code;
      }
      if (all < 0x80) return this.#putWords(at, start, length);
    }
    // The encoder would put another character in its place.
    if (LONE_SURROGATE.test(text)) throw new BadValue("the text has a lone surrogate");
    const start = this.take(3 * length);
    const { written } = encoder.encodeInto(text, this.bytes.subarray(start, start + 3 * length));
    this.#next = start + Math.ceil(written / 16) * 16;
    this.#putWords(at, start, written);
  }

  text(start, length) {
    const bytes = this.bytes;
    if (length <= SHORT) {
      let text = "";
      for (let at = start; at < start + length && bytes[at] < 0x80; at++) text += String.fromCharCode(bytes[at]);
      if (text.length === length) return text;
    }
    return decoder.decode(bytes.subarray(start, start + length));
  }

  /** Text that ends with a NUL. */
  endedText(start) {
    return this.text(start, this.bytes.indexOf(0, start) - start);
  }

  getText(at) {
    return this.text(this.word(at), this.word(at + 4));
  }

  putBlob(at, bytes) {
    if (!(bytes instanceof Uint8Array)) throw wrongType(bytes);
    const start = this.take(bytes.length);
    this.bytes.set(bytes, start);
    this.#putWords(at, start, bytes.length);
  }

  getBlob(at) {
    return this.bytes.slice(this.word(at), this.word(at) + this.word(at + 4));
  }

  /** A DECIMAL, a UUID or a time, whose text the module reads. */
  putSpelt(at, value, type) {
    const letter = String.fromCharCode(type & 0xff);
    if (letter === "n" && (typeof value === "number" || typeof value === "bigint")) {
      value = String(value);
    } else if ("dsz".includes(letter) && value instanceof Date) {
      if (Number.isNaN(value.getTime())) throw new BadValue("the Date is invalid");
      value = value.toISOString();
    }
    const why = this.#spelt;
    this.putText(why, value);
    const length = this.#wasm.specgen_parse(type, this.word(why), this.word(why + 4), at, why);
    this.refresh();
    if (length > 0) throw new BadValue(this.text(why, length));
  }

  getSpelt(at, type) {
    return this.text(this.#spelt, this.#wasm.specgen_print(type, at, this.#spelt));
  }

  putList(at, list, size, put) {
    if (!Array.isArray(list) && !(ArrayBuffer.isView(list) && "length" in list)) throw wrongType(list);
    const length = list.length;
    const values = this.take(length * size);
    let flags = 0;
    for (let index = 0; index < length; index++) {
      const value = list[index];
      if (value !== null) {
        put(this, values + index * size, value);
        continue;
      }
      if (flags === 0) {
        flags = this.take(length);
        this.bytes.fill(1, flags, flags + length);
      }
      this.bytes[flags + index] = 0;
    }
    this.#putWords(at, values, length);
    this.view.setUint32(at + 8, flags, true);
  }

  getList(at, size, get) {
    const [values, length, flags] = [this.word(at), this.word(at + 4), this.word(at + 8)];
    const list = [];
    for (let index = 0; index < length; index++) {
      list.push(flags !== 0 && this.bytes[flags + index] === 0 ? null : get(this, values + index * size));
    }
    return list;
  }
}
