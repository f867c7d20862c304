#include "exchange.h"

#include <utility>

#include "core/string.h"

namespace strew::bindings {
namespace {

String failure_text;

}  // namespace

Exchange exchange;

void PublishAll(std::span<Tensor> tensors, Tensor** handles) {
  size_t count = 0;
  try {
    for (; count < tensors.size(); ++count) handles[count] = new Tensor(std::move(tensors[count]));
  } catch (...) {
    while (count > 0) delete handles[--count];
    throw;
  }
}

void KeepFailure() noexcept {
  try {
    throw;
  } catch (Error& error) {
    failure_text = std::move(error.message);
    exchange.failure_code = static_cast<int32_t>(error.code);
    exchange.failure_message = failure_text.c_str();
  } catch (...) {
    // The standard library throws only when a container cannot grow.
    exchange.failure_code = static_cast<int32_t>(Code::kMemory);
    exchange.failure_message = "out of memory: the heap is full (4 GiB at most)";
  }
}

}  // namespace strew::bindings
