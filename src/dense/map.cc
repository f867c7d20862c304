#include "dense/map.h"

#include <algorithm>
#include <cstring>

#include "core/threads.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/repeat.h"

namespace strew {
namespace {

// The most elements in a block that passes through scratch space.
constexpr size_t kBlock = tuning::kStagedBlock;
// If the kernel works directly on the tensors, blocks serve only to divide a long run among
// threads, and can be longer.
constexpr size_t kDirectBlock = 16 * kBlock;

struct alignas(16) Scratch {
  uint8_t bytes[kBlock * sizeof(double) + kReadSlack];
};

// How a walk is cut into blocks. A block covers up to `steps` positions along `axis`, and for each
// of them all `tail` elements of the later axes. This joins short rows into blocks that are long
// enough to fill whole vectors.
struct Blocking {
  int axis;
  size_t tail;
  size_t steps;
};

// Where an input's elements for one block are.
enum class Pattern : uint8_t {
  kDense,      // They follow each other in memory.
  kRepeat,     // One element stands for the whole block.
  kScattered,  // Anything else, such as a row or a column that is broadcast.
};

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

Blocking ChooseBlocking(const Walk& walk, std::span<const MapInput> inputs, bool converts_result) {
  int axis = walk.rank - 1;
  // With only a few rows, preparing to join them would take longer than running each on its own.
  const size_t shortest_run = walk.Count(0, axis) <= 8 ? 0 : tuning::kShortestRun;
  size_t tail = 1;
  while (axis > 0 && tail * walk.dims[axis] < shortest_run) tail *= walk.dims[axis--];

  bool uses_scratch = converts_result || tail > 1;
  for (const MapInput& input : inputs)
    uses_scratch = uses_scratch || input.read_as != input.tensor->dtype;
  const size_t steps = (uses_scratch ? kBlock : kDirectBlock) / tail;
  return {axis, tail, std::min(steps >= 16 ? steps & ~size_t{15} : steps, walk.dims[axis])};
}

// Gives the kernel one input, a block at a time, as a flat array in the dtype that the kernel
// reads. An input that already has that form is read in place. Any other is prepared in scratch
// space, and the last block is kept, since a broadcast input often needs the same one again.
class Reader {
 public:
  void Start(const MapInput& input, const Walk& walk, int operand, const Blocking& blocking) {
    data_ = input.tensor->data();
    dtype_ = input.tensor->dtype;
    read_as_ = input.read_as;
    pattern_ = PatternOf(walk, operand, blocking.axis);
    ready_count_ = 0;
    repeats_ = 1;
    if (pattern_ != Pattern::kScattered) return;
    // A broadcast column has one value for each row. If the rows are wide, it is faster to fetch
    // each value once and then repeat it.
    int last = walk.rank - 1;
    if (walk.strides[operand][last] == 0 && walk.dims[last] >= tuning::kLeastWidthToSpread) {
      repeats_ = walk.dims[last--];
    }
    // Lists the offset of each element of a block, from the last axis outwards. Each position along
    // an axis has the offsets of the position before it, plus that axis's stride.
    offsets_[0] = 0;
    size_t known = 1;
    for (int axis = last; axis >= blocking.axis; --axis) {
      const size_t period = known;
      const auto stride = static_cast<uint32_t>(walk.strides[operand][axis]);
      const size_t end = period * (axis == blocking.axis ? blocking.steps : walk.dims[axis]);
      for (; known < end; ++known) offsets_[known] = offsets_[known - period] + stride;
    }
  }

  // The block of `count` elements that starts at `offset`. With `must_not_overread`, a dense block
  // is copied first, so that the kernel reads nothing of the tensor beyond it.
  MapSource Read(size_t offset, size_t count, bool must_not_overread) {
    const size_t size = SizeOf(dtype_);
    const uint8_t* source = data_ + offset * size;
    if (must_not_overread && pattern_ == Pattern::kDense) {
      source = static_cast<const uint8_t*>(std::memcpy(picked_.bytes, source, count * size));
    }
    if (pattern_ == Pattern::kDense && dtype_ == read_as_) return {source, 1};
    const MapSource ready{ready_.bytes, pattern_ == Pattern::kRepeat ? 0U : 1U};
    if (pattern_ == Pattern::kRepeat) count = 1;
    if (ready_count_ >= count && ready_offset_ == offset) return ready;
    ready_offset_ = offset;
    ready_count_ = count;

    if (pattern_ == Pattern::kRepeat) {
      uint64_t element = 0;
      if (dtype_ == read_as_) {
        std::memcpy(&element, source, sizeof element);
      } else {
        CastElements(source, dtype_, &element, read_as_, 1);
      }
      FillElements(ready_.bytes, element, SizeOf(read_as_), kRepeatBytes / SizeOf(read_as_));
      return ready;
    }
    // Up to three passes follow: fetch, convert and repeat. Each reads one scratch buffer and
    // writes the other, and they are assigned so that the last pass writes `ready_`.
    count /= repeats_;
    uint8_t* const converted = repeats_ > 1 ? picked_.bytes : ready_.bytes;
    uint8_t* const other = repeats_ > 1 ? ready_.bytes : picked_.bytes;
    if (pattern_ == Pattern::kScattered) {
      uint8_t* picked = dtype_ == read_as_ ? converted : other;
      PickRows(
          {.out = picked, .source = source, .from = offsets_, .count = count, .row_bytes = size});
      source = picked;
    }
    if (dtype_ != read_as_) CastElements(source, dtype_, converted, read_as_, count);
    if (repeats_ > 1) RepeatItems(ready_.bytes, converted, count, repeats_, SizeOf(read_as_));
    return ready;
  }

 private:
  const uint8_t* data_;
  DType dtype_;
  DType read_as_;
  Pattern pattern_;
  size_t repeats_;
  size_t ready_offset_;
  size_t ready_count_;
  uint32_t offsets_[kBlock];
  Scratch picked_;
  Scratch ready_;
};

}  // namespace

void Map(const Walk& walk, std::span<const MapInput> inputs, MapKernel kernel, DType result,
         const Tensor& out) {
  if (walk.Count() == 0) return;
  const bool converts_result = result != out.dtype;
  // Kernels read a little past the end of a block. If the op runs in place on several threads,
  // another thread may be writing there, so the last block of each thread's range must not be
  // overread.
  const auto is_out = [&](const MapInput& input) { return input.tensor->data() == out.data(); };
  const bool is_shared_in_place = ThreadCount() > 1 && std::ranges::any_of(inputs, is_out);
  const Blocking blocking = ChooseBlocking(walk, inputs, converts_result || is_shared_in_place);
  const int axis = blocking.axis;
  const size_t length = walk.dims[axis];
  const size_t blocks_per_run = (length - 1) / blocking.steps + 1;
  const size_t out_size = SizeOf(out.dtype);
  const int operands = static_cast<int>(inputs.size());

  const auto map_blocks = [&](size_t begin, size_t end) {
    Reader readers[Walk::kMaxOperands];
    for (int i = 0; i < operands; ++i) readers[i].Start(inputs[i], walk, i, blocking);
    Scratch result_scratch;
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
                                     is_shared_in_place && block + 1 == end);
      }
      if (kernel == nullptr) {
        CopySource(to, sources[0], out_size, count);
      } else {
        kernel(converts_result ? result_scratch.bytes : to, sources, count);
        if (converts_result) CastElements(result_scratch.bytes, result, to, out.dtype, count);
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
