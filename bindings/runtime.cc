// Start-up, and what the library reports about itself.
#include <emscripten/bind.h>
#include <emscripten/heap.h>

#include <cmath>

#include "core/threads.h"
#include "exchange.h"
#include "kernels/target.h"
#include "values.h"

namespace strew::bindings {
namespace {

bool GrowHeap(double bytes) {
  if (bytes <= static_cast<double>(emscripten_get_heap_size())) return true;
  return bytes <= static_cast<double>(emscripten_get_heap_max()) &&
         emscripten_resize_heap(static_cast<size_t>(std::ceil(bytes))) != 0;
}

}  // namespace

EMSCRIPTEN_BINDINGS(runtime) {
  using emscripten::function;
  function("exchangeAddress", +[] { return HandleOf(&exchange); });
  function("simdTarget", +[] { return WordOf(SimdTargetName()); });
  function("startThreads(count)", StartThreads);
  function("growHeap(bytes)", GrowHeap);
  function("bytesInUse", +[] { return static_cast<double>(BytesInUse()); });
  function(
      "setMemoryLimit(bytes)", +[](double bytes) { SetMemoryLimit(static_cast<uint64_t>(bytes)); });
}

}  // namespace strew::bindings
