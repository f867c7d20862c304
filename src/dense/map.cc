#include "dense/map.h"

#include <algorithm>
#include <cstring>

#include "core/threads.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/repeat.h"

namespace strew {
namespace {

constexpr size_t kBlock = tuning::kStagedBlock;
// Where nothing is staged, blocks exist only so that threads can share a long run.
constexpr size_t kUnstagedBlock = 16 * kBlock;

struct alignas(16) Stage {
  uint8_t bytes[kBlock * sizeof(double) + kReadSlack];
};

// A block is up to `steps` steps along `axis`, with all `tail` elements of the axes after it. Short
// rows are thus joined into blocks long enough for whole vectors.
struct Blocking {
  int axis;
  size_t tail;
  size_t steps;
};

enum class Pattern : uint8_t { kDense, kRepeat, kScattered };

Pattern PatternOf(const Walk& walk, int operand, int first_axis) {
  bool dense = true;
  bool repeat = true;
  size_t dense_stride = 1;
  for (int axis = walk.rank - 1; axis >= first_axis; --axis) {
    dense = dense && walk.strides[operand][axis] == dense_stride;
    repeat = repeat && walk.strides[operand][axis] == 0;
    dense_stride *= walk.dims[axis];
  }
  if (dense) return Pattern::kDense;
  return repeat ? Pattern::kRepeat : Pattern::kScattered;
}

Blocking ChooseBlocking(const Walk& walk, std::span<const MapInput> inputs, bool stages_result) {
  int axis = walk.rank - 1;
  // A few rows are done before they could be joined.
  const size_t shortest_run = walk.Count(0, axis) <= 8 ? 0 : tuning::kShortestRun;
  size_t tail = 1;
  while (axis > 0 && tail * walk.dims[axis] < shortest_run) tail *= walk.dims[axis--];

  bool stages = stages_result || tail > 1;
  for (const MapInput& input : inputs) stages = stages || input.read_as != input.tensor->dtype;
  const size_t steps = (stages ? kBlock : kUnstagedBlock) / tail;
  return {axis, tail, std::min(steps >= 16 ? steps & ~size_t{15} : steps, walk.dims[axis])};
}

// Presents one input a block at a time, dense and in the type that the kernel reads.
class Reader {
 public:
  void Start(const MapInput& input, const Walk& walk, int operand, const Blocking& blocking) {
    data_ = input.tensor->data();
    dtype_ = input.tensor->dtype;
    read_as_ = input.read_as;
    pattern_ = PatternOf(walk, operand, blocking.axis);
    staged_count_ = 0;
    spread_ = 1;
    if (pattern_ != Pattern::kScattered) return;
    // A column has one value for each row, which is picked once and then spread.
    int last = walk.rank - 1;
    if (walk.strides[operand][last] == 0 && walk.dims[last] >= tuning::kLeastWidthToSpread) {
      spread_ = walk.dims[last--];
    }
    // Each axis repeats the offsets of those after it, a stride further on every time.
    offsets_[0] = 0;
    size_t known = 1;
    for (int axis = last; axis >= blocking.axis; --axis) {
      const size_t period = known;
      const auto stride = static_cast<uint32_t>(walk.strides[operand][axis]);
      const size_t end = period * (axis == blocking.axis ? blocking.steps : walk.dims[axis]);
      for (; known < end; ++known) offsets_[known] = offsets_[known - period] + stride;
    }
  }

  // With `exactly`, nothing past the block is touched.
  MapSource Read(size_t offset, size_t count, bool exactly) {
    const size_t size = SizeOf(dtype_);
    const uint8_t* source = data_ + offset * size;
    if (exactly && pattern_ == Pattern::kDense) {
      source = static_cast<const uint8_t*>(std::memcpy(picked_.bytes, source, count * size));
    }
    if (pattern_ == Pattern::kDense && dtype_ == read_as_) return {source, 1};
    const MapSource staged{stage_.bytes, pattern_ == Pattern::kRepeat ? 0U : 1U};
    if (pattern_ == Pattern::kRepeat) count = 1;
    if (staged_count_ >= count && staged_offset_ == offset) return staged;
    staged_offset_ = offset;
    staged_count_ = count;

    if (pattern_ == Pattern::kRepeat) {
      uint64_t element = 0;
      if (dtype_ == read_as_) {
        std::memcpy(&element, source, sizeof element);
      } else {
        CastElements(source, dtype_, &element, read_as_, 1);
      }
      FillElements(stage_.bytes, element, SizeOf(read_as_), kRepeatBytes / SizeOf(read_as_));
      return staged;
    }
    // The steps take turns with the two stages, so that the last one writes `stage_`.
    count /= spread_;
    uint8_t* const converted = spread_ > 1 ? picked_.bytes : stage_.bytes;
    uint8_t* const other = spread_ > 1 ? stage_.bytes : picked_.bytes;
    if (pattern_ == Pattern::kScattered) {
      uint8_t* picked = dtype_ == read_as_ ? converted : other;
      PickRows(
          {.out = picked, .source = source, .from = offsets_, .count = count, .row_bytes = size});
      source = picked;
    }
    if (dtype_ != read_as_) CastElements(source, dtype_, converted, read_as_, count);
    if (spread_ > 1) RepeatItems(stage_.bytes, converted, count, spread_, SizeOf(read_as_));
    return staged;
  }

 private:
  const uint8_t* data_;
  DType dtype_;
  DType read_as_;
  Pattern pattern_;
  size_t spread_;
  size_t staged_offset_;
  size_t staged_count_;
  uint32_t offsets_[kBlock];
  Stage picked_;
  Stage stage_;
};

}  // namespace

void Map(const Walk& walk, std::span<const MapInput> inputs, MapKernel kernel, DType result,
         const Tensor& out) {
  if (walk.Count() == 0) return;
  const bool stages_result = result != out.dtype;
  // Kernels read past their block. In place, another thread may be writing past a range's last one.
  const auto is_out = [&](const MapInput& input) { return input.tensor->data() == out.data(); };
  const bool is_contested = ThreadCount() > 1 && std::ranges::any_of(inputs, is_out);
  const Blocking blocking = ChooseBlocking(walk, inputs, stages_result || is_contested);
  const int axis = blocking.axis;
  const size_t length = walk.dims[axis];
  const size_t blocks_per_run = (length - 1) / blocking.steps + 1;
  const size_t out_size = SizeOf(out.dtype);
  const int operands = static_cast<int>(inputs.size());

  const auto map_blocks = [&](size_t begin, size_t end) {
    Reader readers[Walk::kMaxOperands];
    for (int i = 0; i < operands; ++i) readers[i].Start(inputs[i], walk, i, blocking);
    Stage result_stage;
    const size_t run = begin / blocks_per_run;
    WalkCursor cursor(walk, axis, run);
    size_t step = begin % blocks_per_run * blocking.steps;
    uint8_t* to = out.data() + (run * length + step) * blocking.tail * out_size;
    for (size_t block = begin; block < end; ++block) {
      const size_t steps = std::min(blocking.steps, length - step);
      const size_t count = steps * blocking.tail;
      MapSource sources[Walk::kMaxOperands] = {};
      for (int i = 0; i < operands; ++i) {
        sources[i] = readers[i].Read(cursor.offset(i) + step * walk.strides[i][axis], count,
                                     is_contested && block + 1 == end);
      }
      if (kernel == nullptr) {
        CopySource(to, sources[0], out_size, count);
      } else {
        kernel(stages_result ? result_stage.bytes : to, sources, count);
        if (stages_result) CastElements(result_stage.bytes, result, to, out.dtype, count);
      }
      to += count * out_size;
      step += steps;
      if (step == length) {
        step = 0;
        cursor.Advance();
      }
    }
  };
  ParallelFor(walk.Count(0, axis) * blocks_per_run,
              uint64_t{out_size} * blocking.steps * blocking.tail, map_blocks);
}

void CastInto(const Tensor& tensor, const Tensor& out) {
  const size_t from_size = SizeOf(tensor.dtype);
  const size_t to_size = SizeOf(out.dtype);
  ParallelFor(out.size(), to_size, [&](size_t begin, size_t end) {
    CastElements(tensor.data() + begin * from_size, tensor.dtype, out.data() + begin * to_size,
                 out.dtype, end - begin);
  });
}

Tensor Cast(const Tensor& tensor, DType dtype) {
  if (tensor.dtype == dtype) return tensor;
  Tensor out = Tensor::Allocate(dtype, tensor.shape);
  CastInto(tensor, out);
  return out;
}

Tensor Copy(const Tensor& tensor) {
  Tensor out = Tensor::Allocate(tensor.dtype, tensor.shape);
  CastInto(tensor, out);
  return out;
}

}  // namespace strew
