// The hot calls: tensors and eager ops.
#include "dense/map.h"
#include "exchange.h"
#include "kernels/cast.h"
#include "ops/registry.h"
#include "ops/run.h"

namespace strew::bindings {

// The shape is an attribute.
STREW_HOT_CALL Handle strew_create(DType dtype, bool with_storage) {
  return Guard([&] {
    Tensor tensor{exchange.attrs.List(Attr::kShape), dtype, {}};
    CheckShape(tensor.shape);
    if (with_storage) tensor.Writable();
    return Publish(std::move(tensor));
  });
}

STREW_HOT_CALL DType strew_promote(DType a, DType b) {
  return Guard([&] { return Promote(a, b); });
}

STREW_HOT_CALL Handle strew_share(Handle tensor) {
  return Guard([&] { return Publish(FromHandle(tensor)); });
}

STREW_HOT_CALL Handle strew_convert(Handle tensor, DType dtype) {
  return Guard([&] { return Publish(Cast(FromHandle(tensor), dtype)); });
}

// Some elements as `dtype`, in the form that JavaScript reads: float16 goes on to float32.
STREW_HOT_CALL Handle strew_convert_part(Handle handle, DType dtype, size_t first, size_t count) {
  return Guard([&] {
    const Tensor& whole = FromHandle(handle);
    const Tensor part = Tensor::Allocate(dtype, {count});
    CastElements(whole.data() + first * SizeOf(whole.dtype), whole.dtype, part.data(), dtype,
                 count);
    return Publish(Cast(part, dtype == DType::kFloat16 ? DType::kFloat32 : dtype));
  });
}

// Leaves the tensor with storage that nobody else holds, and of which nothing is remembered.
STREW_HOT_CALL void strew_prepare_to_overwrite(Handle handle) {
  Guard([&] {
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

STREW_HOT_CALL void strew_run(size_t op_number, size_t input_count) {
  Guard([&] {
    const OpDef& op = *AllOps()[op_number];
    const Call call = ExchangedCall(input_count);
    Plan plan;
    MakePlan(op, call, plan);
    Outputs outputs = RunOp(op, call, plan);
    PublishAll(outputs, exchange.ports + input_count);
  });
}

// The outputs replace the first inputs.
STREW_HOT_CALL void strew_run_in_place(size_t op_number, size_t input_count) {
  Guard([&] {
    const OpDef& op = *AllOps()[op_number];
    RunInPlace(op, ExchangedCall(input_count), {exchange.ports, op.outputs.size()});
  });
}

}  // namespace strew::bindings
