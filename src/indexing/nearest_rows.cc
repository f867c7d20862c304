// Each block of rows meets every query while it is in cache, and only the best k are kept. Codes
// first get a bound from an integer dot product; the few rows that pass it are scored as floats. So
// a quantised table gives just what its decoded rows would.
#include "indexing/nearest_rows.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/threads.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/matvec.h"
#include "kernels/scores.h"

namespace strew {
namespace {

// A score's key above a row number, so that the better of two is less. All ones is an empty place.
using Hit = uint64_t;

// Its own inverse. It reverses the order of floats.
uint32_t FlipOrder(uint32_t bits) { return bits >> 31 != 0 ? bits : bits ^ 0x7FFFFFFF; }

// NaN is the greatest value, and so the best product but the worst distance.
Hit HitOf(float score, size_t row, Metric metric) {
  const uint32_t key_of_nan = metric == Metric::kL2 ? 0xFFFFFFFE : 0;
  return Hit{std::isnan(score) ? key_of_nan : FlipOrder(std::bit_cast<uint32_t>(score + 0))} << 32 |
         row;
}

// NaN for an empty place.
float ScoreOf(Hit hit) { return std::bit_cast<float>(FlipOrder(static_cast<uint32_t>(hit >> 32))); }

// Puts `hit` in the place of the worst, which is at the top, if it is better.
void Offer(Hit* heap, size_t size, Hit hit) {
  if (hit >= heap[0]) return;
  size_t at = 0;
  for (size_t child = 1; child < size; at = child, child = 2 * at + 1) {
    if (child + 1 < size && heap[child + 1] > heap[child]) ++child;
    if (heap[child] <= hit) break;
    heap[at] = heap[child];
  }
  heap[at] = hit;
}

Buffer Repeated(uint64_t value, size_t size, uint64_t count) {
  Buffer buffer = Buffer::Allocate(count * size);
  FillElements(buffer.data(), value, size, count);
  return buffer;
}

class Searcher {
 public:
  explicit Searcher(const Search& search)
      : search_(search),
        kept_(std::min(search.k, search.rows + 1)),
        bounds_first_(search.coded != nullptr && search.width <= kWidestBoundedRow) {
    const size_t row_bytes = search.width * (bounds_first_ ? 1 : sizeof(float));
    // Rows that are read only once need not stay in cache, and longer streams come faster.
    const bool reads_once = search.query_count == 1 && search.table.dtype == DType::kFloat32;
    const size_t cached_rows = tuning::kFetchedBytes / (row_bytes + 1) / 4 * 4 + 4;
    block_rows_ = std::min(reads_once ? SIZE_MAX : cached_rows, CodedBlock::kMostRows);
    if (!bounds_first_) return;
    const size_t stride = (search.width + 15) / 16 * 16;
    steps_ = Repeated(0, sizeof(int16_t), uint64_t{search.query_count + 1} * stride);
    narrowed_ = Buffer::Of<NarrowQuery>(search.query_count);
    FillElements(steps_.data(), 1, sizeof(int16_t), search.width);
    for (size_t query = 0; query < search.query_count; ++query) {
      narrowed_.data<NarrowQuery>()[query] =
          Narrow(QueryAt(query), search.width, steps_.data<int16_t>() + (query + 1) * stride);
    }
  }

  void Run(float* values, uint32_t* indices) const {
    const size_t queries = search_.query_count;
    const uint64_t work = uint64_t{search_.table.bytes()} * queries;
    const size_t tasks = IsWorthSplitting(work) ? ThreadCount() : 1;
    // Threads share out the rows, each with heaps of its own, unless there are more queries.
    const bool splits_rows = search_.rows >= queries;
    const size_t parts = splits_rows ? tasks : 1;
    const Buffer heaps = Repeated(~Hit{0}, sizeof(Hit), uint64_t{parts} * queries * kept_);
    const size_t staged_rows = search_.table.dtype == DType::kFloat32 ? 0
                               : bounds_first_                        ? 1
                                                                      : block_rows_;
    const uint64_t stage_size = uint64_t{std::min(staged_rows, search_.rows)} * search_.width + 16;
    const Buffer stages = Buffer::Of<float>(tasks * stage_size);
    ParallelFor(tasks, work, [&](uint64_t task, size_t /*end*/) {
      Span spans[] = {{0, queries}, {0, search_.rows}};
      Span& shared = spans[splits_rows ? 1 : 0];
      shared = {static_cast<size_t>(shared.end * task / tasks),
                static_cast<size_t>(shared.end * (task + 1) / tasks)};
      Scan(spans[0], spans[1], heaps.data<Hit>() + task % parts * queries * kept_,
           stages.data<float>() + task * stage_size);
    });
    for (size_t query = 0; query < queries; ++query) {
      Hit* const heap = heaps.data<Hit>() + query * kept_;
      for (size_t part = 1; part < parts; ++part) {
        for (size_t i = 0; i < kept_; ++i) Offer(heap, kept_, heap[part * queries * kept_ + i]);
      }
      Drain(heap, values + query * search_.k, indices + query * search_.k);
    }
  }

 private:
  struct Span {
    size_t begin;
    size_t end;
  };

  const float* QueryAt(size_t query) const { return search_.queries + query * search_.width; }

  // The scores of float rows. `squares` is read, or with `measures` written, for a cosine.
  bool Score(const void* rows, DType dtype, size_t count, size_t query, bool measures,
             float* squares, float* scores) const {
    const Metric metric = search_.metric;
    if (!CompareRows(scores, rows, dtype, QueryAt(query), count, search_.width,
                     metric == Metric::kL2,
                     measures && metric == Metric::kCosine ? squares : nullptr))
      return false;
    FinishScores(metric, scores, squares, count);
    return true;
  }

  void Stage(size_t first, size_t count, float* stage) const {
    const Tensor& table = search_.table;
    if (search_.coded != nullptr) return DecodeRows(*search_.coded, nullptr, first, count, stage);
    CastElements(RowAt(first), table.dtype, stage, DType::kFloat32, count * search_.width);
  }

  const uint8_t* RowAt(size_t row) const {
    return search_.table.data() + row * search_.width * SizeOf(search_.table.dtype);
  }

  void Scan(Span queries, Span rows, Hit* heaps, float* stage) const {
    const uint8_t* const mask = search_.mask;
    const DType dtype = search_.table.dtype;
    // For several queries it is quicker to widen a block once.
    const bool reads_in_place =
        dtype == DType::kFloat32 || (dtype == DType::kFloat16 && search_.query_count == 1);
    CodedBlock block{};
    float scores[CodedBlock::kMostRows] = {};
    for (block.first = rows.begin; block.first < rows.end; block.first += block_rows_) {
      const size_t first = block.first;
      const size_t count = block.count = std::min(block_rows_, rows.end - first);
      if (mask != nullptr && std::memchr(mask + first, 1, count) == nullptr) continue;
      for (size_t query = queries.begin; query < queries.end; ++query) {
        const bool is_new = query == queries.begin;
        if (bounds_first_) {
          if (is_new) MeasureBlock(*search_.coded, search_.metric, steps_.data<int16_t>(), block);
          BoundScores(*search_.coded, search_.metric, block, narrowed_.data<NarrowQuery>()[query],
                      scores);
        } else if (!reads_in_place ||
                   !Score(RowAt(first), dtype, count, query, is_new, block.code_squares, scores)) {
          if (is_new) Stage(first, count, stage);
          Score(stage, DType::kFloat32, count, query, is_new, block.code_squares, scores);
        }
        // Rows come in order, so one that only ties with the worst has lost.
        Hit* const heap = heaps + query * kept_;
        for (size_t at = 0; (at = FindAbove(scores, at, count, ScoreOf(*heap))) < count; ++at) {
          if (mask != nullptr && mask[first + at] == 0) continue;
          float exact[8] = {scores[at]};
          if (bounds_first_) {
            Stage(first + at, 1, stage);
            Score(stage, DType::kFloat32, 1, query, true, exact + 4, exact);
          }
          Offer(heap, kept_, HitOf(*exact, first + at, search_.metric));
        }
      }
    }
  }

  // Empties the heap into the results, from the last to the first.
  void Drain(Hit* heap, float* values, uint32_t* indices) const {
    for (size_t at = search_.k; at-- > 0;) {
      const Hit hit = at < kept_ ? *heap : ~Hit{0};
      if (at < kept_) Offer(heap, at, heap[at]);
      indices[at] = static_cast<uint32_t>(hit);
      const float score = hit == ~Hit{0} ? -INFINITY : ScoreOf(hit);
      values[at] = search_.metric == Metric::kL2 ? std::abs(score) : score;
    }
  }

  const Search& search_;
  size_t kept_;
  bool bounds_first_;
  size_t block_rows_;
  Buffer steps_;  // A row of ones, and then the queries.
  Buffer narrowed_;
};

}  // namespace

void NearestRows(const Search& search, float* values, uint32_t* indices) {
  Searcher(search).Run(values, indices);
}

}  // namespace strew
