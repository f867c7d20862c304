// Watches the generated functions, by standing between the library and WebAssembly.Instance.

/** A buffer's data is aligned to this, and has its header just before it; see src/core/buffer.h. */
const ALIGNMENT = 64;
const HEADER_BYTES = 16;
const MOST_PADDING = 4096 + HEADER_BYTES;

/** The end of the data of the nearest live buffer that starts at or before `address`. */
function endOfBufferAt(words, address) {
  for (let data = address - (address % ALIGNMENT); data > 0; data -= ALIGNMENT) {
    const [references, bytes, allocation] = words.subarray((data - HEADER_BYTES) / 4);
    const padding = data - allocation;
    if (references > 0 && references < 999 && padding >= HEADER_BYTES && padding <= MOST_PADDING)
      return data + bytes;
  }
  return 0;
}

/** Every byte of the heap that lies in no buffer is a guard byte, which must not have changed. */
function checkWrites(before, heap) {
  const after = new Uint32Array(heap);
  let end = 0;
  for (let at = 0; at < before.length; at++) {
    if (before[at] === after[at]) continue;
    const lastChanged = 4 * at + 3 - (Math.clz32(before[at] ^ after[at]) >> 3);
    if (lastChanged >= end) end = endOfBufferAt(before, 4 * at);
    if (lastChanged >= end) throw new Error(`byte ${lastChanged} is in no buffer, but was written`);
  }
}

/** The caller sets `checksWrites`, and reads the rest. */
export function watchGeneratedCode() {
  const watch = { checksWrites: false, instances: 0, calls: 0, highestAddress: 0, faults: [] };
  const { Instance } = WebAssembly;
  WebAssembly.Instance = function WatchedInstance(module, imports) {
    const instance = new Instance(module, imports);
    const memory = imports.a?.b;
    if (!(memory instanceof WebAssembly.Memory)) return instance;
    watch.instances++;
    const run = (addresses, ...rest) => {
      watch.calls++;
      const first = new Uint32Array(memory.buffer, addresses >>> 0, 1)[0];
      watch.highestAddress = Math.max(watch.highestAddress, first);
      const before = watch.checksWrites && new Uint32Array(memory.buffer).slice();
      const outcome = instance.exports.c(addresses, ...rest);
      try {
        if (before) checkWrites(before, memory.buffer);
      } catch (error) {
        watch.faults.push(error.message);
      }
      return outcome;
    };
    return { exports: { c: run } };
  };
  return watch;
}
