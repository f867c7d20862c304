#include "graph/placement.h"

namespace strew {
namespace {

using enum Trait;

double BytesOf(const Port& port) {
  const Tensor& tensor = port.tensor;
  return port.slot == kNone
             ? 0
             : static_cast<double>(tensor.size()) * static_cast<double>(SizeOf(tensor.dtype));
}

}  // namespace

double BytesMovedBy(const Step& step) {
  double bytes = 0;
  for (const Port& port : step.outputs) bytes += BytesOf(port);
  const Addressing& picked = step.Is(kGather) ? step.plan.index : step.plan.source;
  const size_t table = step.Is(kUpdatesInput) ? 1 : 0;
  for (size_t slot = 0; slot < step.inputs.size(); ++slot) {
    const bool is_picked = slot == table && picked.rows > 0;
    bytes += BytesOf(step.inputs[slot]) *
             (is_picked ? static_cast<double>(picked.picks) / static_cast<double>(picked.rows) : 1);
  }
  return bytes;
}

double FlopsOf(const Step& step) {
  const double depth = step.Is(kMatrixProduct) ? static_cast<double>(step.plan.split.length) : 0;
  return 2 * depth * static_cast<double>(step.result().size());
}

}  // namespace strew
