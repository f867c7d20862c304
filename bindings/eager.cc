// The calls that create and free tensors and run eager ops. They are plain wasm exports, for speed;
// exchange.h says how their arguments are passed.
#include "dense/map.h"
#include "exchange.h"
#include "kernels/cast.h"
#include "ops/registry.h"
#include "ops/run.h"

namespace strew::bindings {

// A new tensor, whose shape is the `shape` attribute in the exchange block. Without storage, it
// only describes values that are elsewhere, such as on the GPU.
STREW_HOT_CALL Handle strew_create(DType dtype, bool with_storage) {
  return CatchErrors([&] {
    Tensor tensor{exchange.attrs.List(Attr::kShape), dtype, {}};
    CheckShape(tensor.shape);
    if (with_storage) tensor.Writable();
    return Publish(std::move(tensor));
  });
}

STREW_HOT_CALL DType strew_promote(DType a, DType b) {
  return CatchErrors([&] { return Promote(a, b); });
}

// A new tensor that shares this one's storage.
STREW_HOT_CALL Handle strew_share(Handle tensor) {
  return CatchErrors([&] { return Publish(FromHandle(tensor)); });
}

STREW_HOT_CALL Handle strew_convert(Handle tensor, DType dtype) {
  return CatchErrors([&] { return Publish(Cast(FromHandle(tensor), dtype)); });
}

// A new tensor with `count` elements from `first` on, converted to `dtype`. For float16 the rounded
// values are then widened to float32, which is how JavaScript reads them.
STREW_HOT_CALL Handle strew_convert_part(Handle handle, DType dtype, size_t first, size_t count) {
  return CatchErrors([&] {
    const Tensor& whole = FromHandle(handle);
    const Tensor part = Tensor::Allocate(dtype, {count});
    CastElements(whole.data() + first * SizeOf(whole.dtype), whole.dtype, part.data(), dtype,
                 count);
    return Publish(Cast(part, dtype == DType::kFloat16 ? DType::kFloat32 : dtype));
  });
}

// Call this before JavaScript overwrites all of a tensor's elements. It gives the tensor storage
// that no other tensor shares, and drops whatever was cached about the old contents.
STREW_HOT_CALL void strew_prepare_to_overwrite(Handle handle) {
  CatchErrors([&] {
    Buffer& storage = FromHandle(handle).storage;
    if (storage.IsShared()) storage = Buffer::Allocate(FromHandle(handle).bytes());
    storage.cache().reset();
  });
}

STREW_HOT_CALL void strew_assign(Handle target, Handle values) {
  FromHandle(target).storage = FromHandle(values).storage;
}

STREW_HOT_CALL void strew_release(Handle tensor) { delete &FromHandle(tensor); }

STREW_HOT_CALL Handle strew_data(Handle tensor) { return HandleOf(FromHandle(tensor).data()); }

// Runs the op on the exchanged call, and leaves the outputs' handles after the inputs'.
STREW_HOT_CALL void strew_run(size_t op_number, size_t input_count) {
  CatchErrors([&] {
    const OpDef& op = *AllOps()[op_number];
    const Call call = ExchangedCall(input_count);
    Plan plan;
    MakePlan(op, call, plan);
    Outputs outputs = RunOp(op, call, plan);
    PublishAll(outputs, exchange.handles + input_count);
  });
}

// Likewise, but the outputs replace the first inputs.
STREW_HOT_CALL void strew_run_in_place(size_t op_number, size_t input_count) {
  CatchErrors([&] {
    const OpDef& op = *AllOps()[op_number];
    RunInPlace(op, ExchangedCall(input_count), {exchange.handles, op.outputs.size()});
  });
}

}  // namespace strew::bindings
