// How JavaScript and C++ pass arguments and failures to each other. A call that must be fast (a
// "hot call") is a plain wasm export that takes integers. Its tensors and attributes are written
// beforehand into the exchange block, a struct at a fixed address. Other calls go through Embind.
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
  static constexpr int kInlineHandles = 12;

  // The error Code of the last call made within CatchErrors, or 0 if it succeeded. Reporting a
  // failure allocates nothing, since the failure may be a full heap.
  int32_t failure_code = 0;
  const char* failure_message = "";

  // A call's inputs, followed by room for its outputs. JavaScript points this at `inline_handles`,
  // or for a longer list at the storage of a temporary tensor.
  Tensor** handles = nullptr;
  Tensor* inline_handles[kInlineHandles] = {};
  Attrs attrs;
};
extern Exchange exchange;

// The call that JavaScript has written into the exchange block.
inline Call ExchangedCall(size_t input_count) {
  return {{exchange.handles, input_count}, exchange.attrs};
}

// Hands a tensor to JavaScript, which frees it with `strew_release`.
inline Handle Publish(Tensor tensor) { return HandleOf(new Tensor(std::move(tensor))); }

// Publishes every one of `tensors` and stores the results in `handles`. If that fails, none is left
// published.
void PublishAll(std::span<Tensor> tensors, Tensor** handles);

// Records the exception that is being handled in the exchange block. Call it from a catch block.
void KeepFailure() noexcept;

// Runs `body`, and turns an exception into `failure_code`, since none may cross into JavaScript.
// JavaScript checks that code before it uses the result.
template <class Body>
auto CatchErrors(const Body& body) noexcept -> decltype(body()) {
  try {
    exchange.failure_code = 0;
    return body();
  } catch (...) {
    KeepFailure();
    return decltype(body())();
  }
}

// `Catching<F>::Call` is F within CatchErrors, for Embind.
template <auto kFunction>
struct Catching;

template <class Result, class... Parameters, Result (*kFunction)(Parameters...)>
struct Catching<kFunction> {
  static Result Call(Parameters... parameters) {
    return CatchErrors([&] { return kFunction(parameters...); });
  }
};

}  // namespace strew::bindings
