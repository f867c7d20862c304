// How JavaScript and C++ trade arguments and failures. A hot call is a plain export that takes
// integers; the rest of it is in one block at a fixed address. Cold calls go through Embind.
#pragma once

#include <emscripten/em_macros.h>

#include <cstdint>
#include <span>

#include "core/error.h"
#include "core/tensor.h"
#include "ops/op.h"

#define STREW_HOT_CALL extern "C" EMSCRIPTEN_KEEPALIVE

namespace strew::bindings {

// JavaScript knows a C++ object by its address.
using Handle = uintptr_t;

inline Handle HandleOf(const void* object) { return reinterpret_cast<Handle>(object); }

template <class T = Tensor>
T& FromHandle(Handle handle) {
  return *reinterpret_cast<T*>(handle);
}

struct Exchange {
  static constexpr int kInlinePorts = 12;

  // The Code of the last guarded call, or 0. Telling of a failure allocates nothing, since that
  // may be what failed.
  int32_t failure_code = 0;
  const char* failure_message = "";

  // A call's inputs, followed by room for its outputs: `inline_ports`, or a tensor's storage.
  Tensor** ports = nullptr;
  Tensor* inline_ports[kInlinePorts] = {};
  Attrs attrs;
};
extern Exchange exchange;

inline Call ExchangedCall(size_t input_count) {
  return {{exchange.ports, input_count}, exchange.attrs};
}

// Hands a tensor to JavaScript, which frees it with `strew_release`.
inline Handle Publish(Tensor tensor) { return HandleOf(new Tensor(std::move(tensor))); }

// Likewise for all of `tensors`, or none.
void PublishAll(std::span<Tensor> tensors, Tensor** ports);

// Leaves the exception in flight in the exchange block.
void KeepFailure() noexcept;

// No exception may cross into JavaScript, which looks at `failure_code` before it uses the result.
template <class Body>
auto Guard(const Body& body) noexcept -> decltype(body()) {
  try {
    exchange.failure_code = 0;
    return body();
  } catch (...) {
    KeepFailure();
    return decltype(body())();
  }
}

// `Guarded<F>::Call` is F within Guard, for Embind.
template <auto kFunction>
struct Guarded;

template <class Result, class... Parameters, Result (*kFunction)(Parameters...)>
struct Guarded<kFunction> {
  static Result Call(Parameters... parameters) {
    return Guard([&] { return kFunction(parameters...); });
  }
};

}  // namespace strew::bindings
