#include "indexing/dot_rows.h"

#include <algorithm>

#include "core/threads.h"
#include "dense/fill.h"
#include "indexing/load_rows.h"
#include "kernels/copy.h"
#include "kernels/cotangent.h"
#include "kernels/dot.h"
#include "kernels/fetch.h"
#include "kernels/resolve.h"

namespace strew {
namespace {

using tuning::kDotsPerBlock;

// What the kernel reads of one table for one block of dot products.
struct Block {
  const uint8_t* table;
  uint32_t rows[kDotsPerBlock + 4];
};

// One of the two tables, which is read where it lies unless it has to be converted.
class Side {
 public:
  Side(const Tensor& table, const CodedRows* coded, const Rows& rows, size_t heads, size_t width,
       DType dtype)
      : table_(table),
        rows_(rows),
        heads_(heads),
        row_bytes_(heads * width * SizeOf(table.dtype)),
        loads_(table.dtype != dtype) {
    if (loads_) loader_ = {table, heads == 1 ? coded : nullptr, width, dtype, rows.count * heads};
  }

  bool loads() const { return loads_; }
  size_t capacity() const {
    return loads_ ? std::min(loader_.capacity(), kDotsPerBlock) : kDotsPerBlock;
  }

  // Fills `block` for `count` dot products, starting at number `first`. Each head of each pick
  // counts as one. The range must be a whole number of picks, or lie within a single pick.
  void Prepare(size_t first, size_t count, Block& block) const {
    const uint32_t* picks = rows_.data + first / heads_;
    if (heads_ == 1) {
      CopyBytes(block.rows, picks, count * sizeof(uint32_t));
    } else if (count >= heads_) {
      SplitRows(picks, count / heads_, heads_, block.rows);
    } else {
      for (size_t i = 0; i < count; ++i)
        block.rows[i] = *picks == kSkipped ? kSkipped : *picks * heads_ + first % heads_ + i;
    }
    block.table = table_.data();
    if (loads_) {
      block.table = loader_.Load(block.rows, count);
      FillPositions(block.rows, count);
    } else if (rows_.has_skips) {
      std::replace(block.rows, block.rows + count, kSkipped, uint32_t{0});
    } else if (ExceedsCache(table_.bytes())) {
      PrefetchRows(block.table, picks, count / heads_, row_bytes_);
    }
    // The kernel reads row numbers four at a time, so the list is padded with a valid one.
    std::fill_n(block.rows + count, 3, block.rows[0]);
  }

 private:
  const Tensor& table_;
  const Rows& rows_;
  size_t heads_;
  size_t row_bytes_;
  bool loads_;
  RowLoader loader_;
};

void FillSkipped(const Rows& rows, size_t heads, Element fill, const Tensor& out) {
  const size_t size = SizeOf(out.dtype);
  for (size_t pick = 0; rows.has_skips && pick < rows.count; ++pick) {
    if (rows.data[pick] == kSkipped)
      FillElements(out.data() + pick * heads * size, fill, size, heads);
  }
}

// A skipped pick reads some other row, so the caller has to overwrite its result.
void DotEveryPick(const Tensor& a, const Rows& a_rows, const Tensor& b, const Rows& b_rows,
                  size_t heads, size_t head_width, const Tensor& out, const DotOptions& options) {
  if (a.size() == 0 || b.size() == 0) return Fill(out, 0);
  const size_t size = SizeOf(out.dtype);
  // For some shapes the kernel takes all the heads of a row at once. Otherwise, each head is handed
  // to it as a separate row.
  const bool is_whole =
      a.dtype == out.dtype && b.dtype == out.dtype && TakesHeads(out.dtype, heads, head_width);
  const size_t joined = is_whole ? heads : 1;
  const size_t parts = heads / joined;
  const Side left(a, options.a_coded, a_rows, parts, joined * head_width, out.dtype);
  const Side right(b, options.b_coded, b_rows, parts, joined * head_width, out.dtype);
  const size_t fitting = tuning::kFetchedBytes / 2 / size / (joined * head_width) + 1;
  const size_t most = std::min({left.capacity(), right.capacity(), fitting});
  const DotKernel kernel =
      options.cotangent == Cotangent::kNone ? DotKernelFor(out.dtype) : GradDotKernel(out.dtype);
  // The kernel takes the cotangent first.
  const int left_at = options.cotangent == Cotangent::kSecond ? 1 : 0;
  const auto dot_picks = [&](size_t begin, size_t end) {
    Block blocks[2];
    for (size_t first = begin * parts; first < end * parts;) {
      const size_t count = most >= parts ? std::min(most / parts * parts, end * parts - first)
                                         : std::min(most, parts - first % parts);
      left.Prepare(first, count, blocks[left_at]);
      right.Prepare(first, count, blocks[1 - left_at]);
      kernel({out.data() + first * joined * size, blocks[0].table, blocks[0].rows, blocks[1].table,
              blocks[1].rows, count, head_width, joined});
      first += count;
    }
  };
  // A loader has a single buffer, so a table that needs converting keeps the work on one thread.
  const bool splits = !left.loads() && !right.loads();
  ParallelFor(a_rows.count, splits ? uint64_t{2} * heads * head_width * size : 0, dot_picks);
}

}  // namespace

void DotRows(const Tensor& a, const Rows& a_rows, const Tensor& b, const Rows& b_rows, size_t heads,
             size_t head_width, const Tensor& out, const DotOptions& options) {
  DotEveryPick(a, a_rows, b, b_rows, heads, head_width, out, options);
  FillSkipped(a_rows, heads, options.fill, out);
  FillSkipped(b_rows, heads, options.fill, out);
}

}  // namespace strew
