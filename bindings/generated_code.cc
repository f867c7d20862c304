// Compiles and runs the modules that src/regions/generator prints. It needs only the WebAssembly
// API, which a page that loads strew is allowed already, and no `eval`.
#include <emscripten/bind.h>
#include <emscripten/em_js.h>

#include "regions/generator/modules.h"

using strew::generator::Outcome;

// This is a generator::Host. Every thread has a `Module` of its own, and so its own instances.
// Replacing a slot's instance leaves the old one to the garbage collector.
// clang-format off
EM_JS(Outcome, strew_run_generated,
      (size_t slot, uint32_t serial, const uint8_t* code, size_t size, uint8_t* const* addresses,
       const uint32_t* args, size_t rows), {
  const instances = Module["generated"] ||= [];
  if (instances[slot]?.serial != serial) {
    try {
      const bytes = new Uint8Array(wasmMemory.buffer, code >>> 0, size).slice();
      const imports = {"a": {"b": wasmMemory}};
      const instance = new WebAssembly.Instance(new WebAssembly.Module(bytes), imports);
      instances[slot] = {serial, run: instance.exports["c"]};
    } catch {
      return -1;
    }
  }
  return instances[slot].run(addresses, args, rows);
})
// clang-format on

EMSCRIPTEN_BINDINGS(generated_code) { strew::generator::SetHost(strew_run_generated); }
