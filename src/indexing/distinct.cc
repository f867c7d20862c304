#include "indexing/distinct.h"

#include <bit>

#include "core/threads.h"
#include "dense/fill.h"
#include "dense/map.h"
#include "dense/nonzero.h"
#include "dense/reduce.h"
#include "kernels/copy.h"
#include "kernels/distinct.h"
#include "kernels/keys.h"

namespace strew {
namespace {

Tensor NewInt32s(uint64_t count) {
  return Tensor::Allocate(DType::kInt32, {static_cast<int64_t>(count)});
}

uint32_t* WordsOf(const Tensor& tensor) { return tensor.data<uint32_t>(); }

// out[i] = source[from[i]], for 32-bit elements. `out` may be the same tensor as `from`.
Tensor GatherWords(const Tensor& source, const Tensor& from, const Tensor& out) {
  ParallelFor(out.size(), 8, [&](size_t begin, size_t end) {
    PickRows({.out = out.data() + begin * sizeof(uint32_t),
              .source = source.data(),
              .from = WordsOf(from) + begin,
              .count = end - begin,
              .row_bytes = sizeof(uint32_t)});
  });
  return out;
}

Tally TallyOf(const Tensor& ids, const Distinct& distinct) {
  return {WordsOf(ids), WordsOf(distinct.firsts), WordsOf(distinct.counts)};
}

// `by_id` and `inverse` know the distinct rows by provisional ids, and `order` lists those ids from
// the least row to the greatest. This replaces each id by its position in that order.
Distinct Renumber(const Distinct& by_id, const Tensor& order, const Tensor& inverse) {
  const size_t count = order.size();
  Distinct distinct{GatherWords(by_id.firsts, order, NewInt32s(count)),
                    GatherWords(by_id.counts, order, NewInt32s(count))};
  InvertOrder(WordsOf(order), count, WordsOf(by_id.firsts));
  GatherWords(by_id.firsts, inverse, inverse);
  return distinct;
}

Distinct BySorting(const KeyRows& rows, const Tensor& inverse) {
  const Buffer items = Buffer::Of<SortItem>(rows.count);
  const Buffer spare = Buffer::Of<SortItem>(rows.count);
  SortRows(rows, items.data<SortItem>(), spare.data<SortItem>(), true);
  const Tally tally{WordsOf(inverse), spare.data<uint32_t>(), spare.data<uint32_t>() + rows.count};
  const size_t count = TallySorted(items.data<SortItem>(), rows.count, tally);
  Distinct distinct{NewInt32s(count), NewInt32s(count)};
  CopyBytes(distinct.firsts.data(), tally.firsts, distinct.firsts.bytes());
  CopyBytes(distinct.counts.data(), tally.counts, distinct.counts.bytes());
  return distinct;
}

// Finds the distinct rows in a hash table, and sorts only those. If the table overflows, it gives
// up and sorts all the rows.
Distinct ByHashing(KeyRows rows, const Tensor& inverse) {
  const size_t capacity =
      std::min(rows.count / tuning::kLeastRowsPerHashedRow, tuning::kMostRowsToHash);
  if (capacity > 0) {
    const int slot_bits = std::bit_width(capacity * tuning::kSlotsPerHashedRow - 1);
    const Tensor slots = Filled(DType::kInt32, {int64_t{1} << slot_bits}, 0);
    const Tensor keys = NewInt32s(uint64_t{capacity} * rows.width);
    const Distinct by_id{NewInt32s(capacity), NewInt32s(capacity)};
    const size_t count = TallyByHash(rows, {WordsOf(slots), slot_bits, WordsOf(keys), capacity},
                                     TallyOf(inverse, by_id));
    if (count > 0) {
      rows.words = WordsOf(keys);
      rows.count = count;
      return Renumber(by_id, BySorting(rows, slots).firsts, inverse);
    }
  }
  return BySorting(rows, inverse);
}

// For rows of one word.
Distinct ByValue(const KeyRows& rows, WordRange range, const Tensor& inverse) {
  const uint32_t least = range.least;
  const Tensor table = Filled(DType::kInt32, {range.span}, 0);
  CountByValue(rows, least, WordsOf(table));
  const Tensor present = NonzeroOf(table);
  const size_t count = present.size();
  const Distinct distinct{NewInt32s(count), GatherWords(table, present, NewInt32s(count))};
  InvertOrder(WordsOf(present), count, WordsOf(table));
  ParallelFor(rows.count, 8, [&](size_t begin, size_t end) {
    NumberByValue({rows.words + begin, end - begin, 1, false}, least, WordsOf(table),
                  WordsOf(inverse) + begin);
  });
  FindFirsts(WordsOf(inverse), count, WordsOf(distinct.firsts));
  return distinct;
}

}  // namespace

Distinct FindDistinct(const Tensor& x, const Tensor& inverse) {
  const size_t count = inverse.size();
  if (count == 0) return {NewInt32s(0), NewInt32s(0)};
  const size_t columns = x.size() / count;
  if (columns == 0) {
    Fill(inverse, 0);
    return {Filled(DType::kInt32, {1}, 0), Filled(DType::kInt32, {1}, count)};
  }
  const double most_possible = static_cast<double>(tuning::kMostPossibleRowsPerRow) * count;
  // Ids index a table as they are, and so need no keys.
  if (columns == 1 && (x.dtype == DType::kInt32 || x.dtype == DType::kUint32)) {
    const WordRange range = RangeOfWords(WordsOf(x), count, x.dtype == DType::kInt32);
    if (static_cast<double>(range.span) <= most_possible)
      return ByValue({WordsOf(x), count, 1, false}, range, inverse);
  }
  const Tensor keys = Tensor::Allocate(KeyType(x.dtype), x.shape);
  MakeKeys(x.data(), x.dtype, x.size(), false, keys.data());
  const bool is_wide = keys.dtype == DType::kUint64;
  KeyRows rows{WordsOf(keys), count, is_wide ? 2 * columns : columns, is_wide};

  // The ranges of the columns bound how many different rows there can be. If that number is small,
  // each row can be packed into a shorter key, or even serve as an index into a table.
  const auto extremes = [&](Reduce reduce) {
    return Cast(ReduceSplit(keys, {1, count, columns}, reduce), DType::kUint64);
  };
  const Tensor least = extremes(Reduce::kMin);
  const Tensor most = extremes(Reduce::kMax);
  double possible = 1;
  for (size_t column = 0; column < columns; ++column) {
    possible *=
        static_cast<double>(most.data<uint64_t>()[column] - least.data<uint64_t>()[column]) + 1;
  }
  uint32_t least_word = *WordsOf(least);
  const size_t packed_words = possible <= 0x1p32 ? 1 : 2;
  if (possible <= 0x1p63 && packed_words < rows.width) {
    PackRows(rows, least.data<uint64_t>(), most.data<uint64_t>(), packed_words, WordsOf(keys));
    rows = {rows.words, count, packed_words, packed_words == 2};
    least_word = 0;
  }
  if (possible > most_possible) return ByHashing(rows, inverse);

  return ByValue(rows, {least_word, static_cast<int64_t>(possible)}, inverse);
}

}  // namespace strew
