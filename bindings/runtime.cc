// Start-up, and what the library reports about itself.
#include <emscripten/bind.h>
#include <emscripten/em_js.h>

#include <new>

#include "core/reclaim.h"
#include "core/threads.h"
#include "exchange.h"
#include "kernels/target.h"
#include "values.h"

// clang-format off
EM_JS(bool, strew_reclaim, (), { return Module["reclaim"]?.(); })
// clang-format on

namespace strew::bindings {

EMSCRIPTEN_BINDINGS(runtime) {
  reclaim_memory = strew_reclaim;
  // Small records are not buffers, but can find the heap full too.
  std::set_new_handler([] {
    if (!reclaim_memory()) throw std::bad_alloc();
  });

  using emscripten::function;
  function(
      "isShared(tensor)", +[](Handle tensor) { return FromHandle(tensor).storage.IsShared(); });
  function("exchangeAddress", +[] { return HandleOf(&exchange); });
  function("simdTarget", +[] { return WordOf(SimdTargetName()); });
  function("startThreads(count)", StartThreads);
  function("bytesInUse", +[] { return static_cast<double>(BytesInUse()); });
  function(
      "setMemoryLimit(bytes)", +[](double bytes) { SetMemoryLimit(static_cast<uint64_t>(bytes)); });
}

}  // namespace strew::bindings
