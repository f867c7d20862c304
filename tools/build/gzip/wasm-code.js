// Just enough of WebAssembly's binary format to read a module's functions, and write them back.
import { ToolError } from '../../commands.js';

const [TYPE_SECTION, FUNCTION_SECTION, CODE_SECTION] = [1, 3, 10];

/**
 * @typedef {object} Block A block, a loop, or one arm of an `if` or a `try`.
 * @property {number} start How many of the function's accesses come before it.
 * @property {number} end How many come before its end.
 * @property {boolean} [isLoop]
 * @property {Block} [parent]
 */

/**
 * @typedef {object} Code A function.
 * @property {number} parameters How many of `types` are theirs.
 * @property {number[]} types Of the parameters and then the locals, by number.
 * @property {(Uint8Array | number)[]} parts Its instructions, with the number of each local apart.
 * @property {{ local: number, isRead: boolean, block: Block }[]} accesses One for each such number.
 */

class Reader {
  at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  get isDone() {
    return this.at >= this.bytes.length;
  }

  byte() {
    return this.bytes[this.at++];
  }

  number() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (!(byte >= 128)) return value;
    }
  }

  sized() {
    const size = this.number();
    this.at += size;
    return this.bytes.subarray(this.at - size, this.at);
  }

  /**
   * @template T
   * @param {() => T} read
   */
  list(read) {
    return Array.from({ length: this.number() }, read);
  }
}

const LOCAL_GET = 0x20;
const LOCAL_OPCODES = [LOCAL_GET, 0x21, 0x22];
const LOOP = 0x03;
/** `else` and `catch` both end a block and start one. */
const STARTS = [0x02, LOOP, 0x04, 0x05, 0x06, 0x07, 0x19];
const ENDS = [0x05, 0x07, 0x0b, 0x18, 0x19];
const BRANCH_TABLE = 0x0e;
const PREFIXES = [0xfc, 0xfd];

/**
 * What follows each other opcode: [first, last, numbers, bytes]. The first row that fits counts. A
 * prefix stands above the low 12 bits.
 */
const IMMEDIATES = [
  ...[0x00, 0x01, 0x05, 0x0b, 0x0f, 0x19, 0x1a, 0x1b].map((plain) => [plain, plain, 0, 0]),
  [0x02, 0x09, 1, 0], // Blocks and exceptions
  [0x0c, 0x10, 1, 0], // Branches and call
  [0x11, 0x11, 2, 0], // call_indirect
  [0x18, 0x18, 1, 0], // delegate
  [0x23, 0x24, 1, 0], // Globals
  [0x28, 0x3e, 2, 0], // Loads and stores
  [0x3f, 0x42, 1, 0], // The memory's size, and integers
  [0x43, 0x43, 0, 4], // f32.const
  [0x44, 0x44, 0, 8], // f64.const
  [0x45, 0xc4, 0, 0], // Arithmetic
  [0xfc000, 0xfc007, 0, 0], // Saturating conversions
  [0xfc00a, 0xfc00a, 2, 0], // memory.copy
  [0xfc00b, 0xfc00b, 1, 0], // memory.fill
  [0xfd000, 0xfd00b, 2, 0], // Vector loads and stores
  [0xfd00c, 0xfd00d, 0, 16], // v128.const and shuffles
  [0xfd015, 0xfd022, 0, 1], // Lanes
  [0xfd054, 0xfd05b, 2, 1], // Loads and stores of a lane
  [0xfd05c, 0xfd05d, 2, 0], // Loads into zeros
  [0xfd00e, 0xfd0ff, 0, 0], // Vector arithmetic
];

/**
 * @param {Uint8Array} body
 * @param {Uint8Array} parameters
 * @returns {Code}
 */
function readCode(body, parameters) {
  const reader = new Reader(body);
  const locals = reader.list(() => new Array(reader.number()).fill(reader.byte())).flat();
  const parts = [];
  const accesses = [];
  /** @type {Block} */
  let block = { start: 0, end: 0 };
  let start = reader.at;
  while (!reader.isDone) {
    const first = reader.byte();
    const opcode = PREFIXES.includes(first) ? (first << 12) + reader.number() : first;
    if (LOCAL_OPCODES.includes(opcode)) {
      parts.push(body.subarray(start, reader.at));
      const local = reader.number();
      parts.push(local);
      accesses.push({ local, isRead: opcode === LOCAL_GET, block });
      start = reader.at;
      continue;
    }
    if (ENDS.includes(opcode)) {
      block.end = accesses.length;
      block = block.parent ?? block;
    }
    if (STARTS.includes(opcode)) {
      block = { start: accesses.length, end: 0, isLoop: opcode === LOOP, parent: block };
    }
    const row = IMMEDIATES.find(([low, high]) => opcode >= low && opcode <= high);
    if (!row) throw new ToolError(`the wasm has the unknown opcode 0x${opcode.toString(16)}`);
    if (opcode === BRANCH_TABLE) reader.list(() => reader.number());
    for (let left = row[2]; left > 0; left--) reader.number();
    reader.at += row[3];
  }
  parts.push(body.subarray(start));
  return { parameters: parameters.length, types: [...parameters, ...locals], parts, accesses };
}

/**
 * @param {number} value
 * @returns {number[]}
 */
export const leb128 = (value) =>
  value < 128 ? [value] : [(value & 127) | 128, ...leb128(value >> 7)];

/** @param {Iterable<number>} bytes */
export const withSize = (bytes, list = [...bytes]) => leb128(list.length).concat(list);

/**
 * A function's bytes.
 * @param {Code} code
 * @param {number[]} [positions] Receives where the number of each access goes.
 */
export function writeCode({ parameters, types, parts }, positions) {
  /** @type {[count: number, type: number][]} */
  const runs = [];
  for (const type of types.slice(parameters)) {
    const last = runs.at(-1);
    if (last?.[1] === type) last[0]++;
    else runs.push([1, type]);
  }
  const bytes = [
    ...leb128(runs.length),
    ...runs.flatMap(([count, type]) => [...leb128(count), type]),
  ];
  for (const part of parts) {
    if (typeof part === 'number') positions?.push(bytes.length);
    bytes.push(...(typeof part === 'number' ? leb128(part) : part));
  }
  return Buffer.from(bytes);
}

/**
 * A module's functions, and a way to make the same module with other bytes for them.
 * @param {Buffer} wasm
 */
export function readModule(wasm) {
  const reader = new Reader(wasm.subarray(8));
  /** @type {[id: number, content: Uint8Array][]} */
  const sections = [];
  while (!reader.isDone) sections.push([reader.byte(), reader.sized()]);
  /**
   * @template T
   * @param {number} wanted
   * @param {(reader: Reader, at: number) => T} read
   */
  function entries(wanted, read) {
    const section = new Reader(sections.find(([id]) => id === wanted)?.[1] ?? Uint8Array.of(0));
    return Array.from({ length: section.number() }, (_, at) => read(section, at));
  }
  const signatures = entries(TYPE_SECTION, (type) => {
    type.byte();
    return [type.sized(), type.sized()];
  });
  const parameters = entries(FUNCTION_SECTION, (type) => signatures[type.number()][0]);
  return {
    functions: entries(CODE_SECTION, (code, at) => readCode(code.sized(), parameters[at])),
    /** @param {Buffer[]} bodies */
    withBodies(bodies) {
      const code = leb128(bodies.length).concat(bodies.flatMap((body) => withSize(body)));
      const written = sections.map(([id, content]) =>
        Buffer.from([id].concat(withSize(id === CODE_SECTION ? code : content))),
      );
      return Buffer.concat([wasm.subarray(0, 8), ...written]);
    },
  };
}
