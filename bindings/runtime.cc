// Start-up, and what the library reports about itself.
#include <emscripten/bind.h>

#include "core/threads.h"
#include "exchange.h"
#include "kernels/target.h"
#include "values.h"

namespace strew::bindings {

EMSCRIPTEN_BINDINGS(runtime) {
  using emscripten::function;
  function("exchangeAddress", +[] { return HandleOf(&exchange); });
  function("simdTarget", +[] { return WordOf(SimdTargetName()); });
  function("startThreads(count)", StartThreads);
  function("bytesInUse", +[] { return static_cast<double>(BytesInUse()); });
  function(
      "setMemoryLimit(bytes)", +[](double bytes) { SetMemoryLimit(static_cast<uint64_t>(bytes)); });
}

}  // namespace strew::bindings
