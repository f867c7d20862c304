// The table is read in blocks. Each block meets every query while it is in cache, and a heap for
// each query keeps its best k rows.
//
// Quantised rows first get an upper bound on their score, from an integer dot product. The few that
// pass it are decoded and scored as floats, so the result is that of the decoded table. A float32
// score that overflowed or underflowed is computed again in float64.
#include "indexing/nearest_rows.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/threads.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/matvec.h"
#include "kernels/scores.h"
#include "kernels/wide_scores.h"

namespace strew {
namespace {

struct Hit {
  double score = -INFINITY;
  uint32_t row = kSkipped;  // Until the place is filled.

  bool Beats(const Hit& other) const {
    return score > other.score || (score == other.score && row < other.row);
  }
};

// The heap has its worst hit on top. `hit` replaces that one if it is better, which NaN never is.
void Offer(Hit* heap, size_t size, Hit hit) {
  if (!hit.Beats(heap[0])) return;
  size_t at = 0;
  for (size_t child = 1; child < size; at = child, child = 2 * at + 1) {
    if (child + 1 < size && heap[child].Beats(heap[child + 1])) ++child;
    if (!hit.Beats(heap[child])) break;
    heap[at] = heap[child];
  }
  heap[at] = hit;
}

// What a float32 score must exceed to enter the heap, or NaN if any score may. Rows come in order,
// so a row that only ties with the worst hit loses.
float ThresholdOf(const Hit* heap) {
  const auto worst = static_cast<float>(heap->score);
  return std::isfinite(worst) ? worst : NAN;
}

class Searcher {
 public:
  explicit Searcher(const Search& search)
      : search_(search),
        kept_(std::min(search.k, search.rows + 1)),
        is_wide_(search.queries.dtype == DType::kFloat64),
        bounds_first_(search.coded != nullptr && search.width <= kWidestBoundedRow) {
    const size_t row_bytes = search.width * (bounds_first_ ? 1 : SizeOf(search.queries.dtype));
    // Rows that are read only once need not stay in cache, and longer streams come faster.
    const bool reads_once = search.query_count == 1 && search.table.dtype == DType::kFloat32;
    const size_t cached_rows = tuning::kFetchedBytes / (row_bytes + 1) / 4 * 4 + 4;
    block_rows_ = std::min(reads_once ? SIZE_MAX : cached_rows, CodedBlock::kMostRows);
    if (!bounds_first_) return;
    const size_t stride = (search.width + 15) / 16 * 16;
    multiples_ = Buffer::Of<int16_t>(uint64_t{search.query_count + 1} * stride);
    auto* const multiples = multiples_.data<int16_t>();
    FillElements(multiples, 0, sizeof(int16_t), (search.query_count + 1) * stride);
    FillElements(multiples, 1, sizeof(int16_t), search.width);
    narrowed_ = Buffer::Of<NarrowQuery>(search.query_count);
    for (size_t query = 0; query < search.query_count; ++query) {
      narrowed_.data<NarrowQuery>()[query] =
          Narrow(QueryAt<float>(query), search.width, multiples + (query + 1) * stride);
    }
  }

  void Run(const Tensor& values, uint32_t* indices) const {
    const size_t queries = search_.query_count;
    const uint64_t work = uint64_t{search_.table.bytes()} * queries;
    const size_t tasks = IsWorthSplitting(work) ? ThreadCount() : 1;
    // Threads share out the rows, each with heaps of its own, unless there are more queries.
    const bool splits_rows = search_.rows >= queries;
    const size_t parts = splits_rows ? tasks : 1;
    const Buffer heaps = Buffer::Of<Hit>(uint64_t{parts} * queries * kept_);
    std::fill_n(heaps.data<Hit>(), parts * queries * kept_, Hit{});

    // Each task has room for a row and a query in float64, and then for the rows that it converts.
    const size_t staged_rows = search_.table.dtype == search_.queries.dtype ? 0
                               : bounds_first_                              ? 1
                                                                            : block_rows_;
    const uint64_t staged = uint64_t{std::min(staged_rows, search_.rows)} * search_.width;
    const uint64_t scratch_size = uint64_t{2} * search_.width + staged / (is_wide_ ? 1 : 2) + 9;
    const Buffer scratch = Buffer::Of<double>(tasks * scratch_size);
    ParallelFor(tasks, work, [&](uint64_t task, size_t /*end*/) {
      Span spans[] = {{0, queries}, {0, search_.rows}};
      Span& shared = spans[splits_rows ? 1 : 0];
      shared = {static_cast<size_t>(shared.end * task / tasks),
                static_cast<size_t>(shared.end * (task + 1) / tasks)};
      Scan(spans[0], spans[1], heaps.data<Hit>() + task % parts * queries * kept_,
           scratch.data<double>() + task * scratch_size);
    });
    for (size_t query = 0; query < queries; ++query) {
      Hit* const heap = heaps.data<Hit>() + query * kept_;
      for (size_t part = 1; part < parts; ++part) {
        for (size_t i = 0; i < kept_; ++i) Offer(heap, kept_, heap[part * queries * kept_ + i]);
      }
      Drain(heap, query * search_.k, values, indices);
    }
  }

 private:
  struct Span {
    size_t begin;
    size_t end;
  };

  template <class T>
  const T* QueryAt(size_t query) const {
    return search_.queries.data<T>() + query * search_.width;
  }

  const uint8_t* RowAt(size_t row) const {
    return search_.table.data() + row * search_.width * SizeOf(search_.table.dtype);
  }

  bool IsMasked(size_t row) const { return search_.mask != nullptr && search_.mask[row] == 0; }

  // Converts or decodes rows to the dtype of the search.
  void Convert(size_t first, size_t count, void* out) const {
    if (search_.coded != nullptr)
      return DecodeRows(*search_.coded, nullptr, first, count, static_cast<float*>(out));
    CastElements(RowAt(first), search_.table.dtype, out, search_.queries.dtype,
                 count * search_.width);
  }

  // The scores of float32 or float16 rows; false if float16 rows must be converted first. A cosine
  // reads the rows' squared lengths from `squares`, and with `measures` first writes them there.
  bool Score(const void* rows, DType dtype, size_t count, size_t query, bool measures,
             float* squares, float* scores) const {
    const Metric metric = search_.metric;
    measures = measures && metric == Metric::kCosine;
    if (!CompareRows(scores, rows, dtype, QueryAt<float>(query), count, search_.width,
                     metric == Metric::kL2, measures ? squares : nullptr))
      return false;
    if (measures) CheckSquares(squares, rows, dtype, count, search_.width);
    FinishScores(metric, scores, squares, count);
    return true;
  }

  // The score of one row in a float32 search, worked out in float64. It is rounded as it will be
  // shown, unless it would overflow: rows that are too far away for float32 still keep their order.
  double Rescore(const void* row, DType dtype, size_t query, double* scratch) const {
    const size_t width = search_.width;
    CastElements(row, dtype, scratch, DType::kFloat64, width);
    CastElements(QueryAt<float>(query), DType::kFloat32, scratch + width, DType::kFloat64, width);
    const double score = WideScore(search_.metric, scratch, scratch + width, width);
    const auto rounded = static_cast<float>(score);
    return std::isfinite(rounded) ? rounded : score;
  }

  void Scan(Span queries, Span rows, Hit* heaps, double* scratch) const {
    const uint8_t* const mask = search_.mask;
    CodedBlock block{};
    float scores[CodedBlock::kMostRows] = {};
    for (block.first = rows.begin; block.first < rows.end; block.first += block_rows_) {
      block.count = std::min(block_rows_, rows.end - block.first);
      if (mask != nullptr && std::memchr(mask + block.first, 1, block.count) == nullptr) continue;
      if (is_wide_) {
        ScanWideBlock(queries, block.first, block.count, heaps, scratch);
      } else {
        ScanBlock(queries, block, scores, heaps, scratch);
      }
    }
  }

  void ScanWideBlock(Span queries, size_t first, size_t count, Hit* heaps, double* scratch) const {
    const bool converts = search_.table.dtype != DType::kFloat64;
    if (converts) Convert(first, count, scratch);
    const double* const rows = converts ? scratch : reinterpret_cast<const double*>(RowAt(first));
    for (size_t query = queries.begin; query < queries.end; ++query) {
      for (size_t at = 0; at < count; ++at) {
        if (IsMasked(first + at)) continue;
        const double score = WideScore(search_.metric, rows + at * search_.width,
                                       QueryAt<double>(query), search_.width);
        Offer(heaps + query * kept_, kept_, {score, static_cast<uint32_t>(first + at)});
      }
    }
  }

  void ScanBlock(Span queries, CodedBlock& block, float* scores, Hit* heaps,
                 double* scratch) const {
    const size_t first = block.first;
    const size_t count = block.count;
    const DType dtype = search_.table.dtype;
    auto* const converted = reinterpret_cast<float*>(scratch + 2 * search_.width);
    // For several queries it is quicker to widen a block once.
    const bool reads_in_place =
        dtype == DType::kFloat32 || (dtype == DType::kFloat16 && search_.query_count == 1);
    for (size_t query = queries.begin; query < queries.end; ++query) {
      const bool is_new = query == queries.begin;
      if (bounds_first_) {
        if (is_new) MeasureBlock(*search_.coded, search_.metric, multiples_.data<int16_t>(), block);
        BoundScores(*search_.coded, search_.metric, block, narrowed_.data<NarrowQuery>()[query],
                    scores);
      } else if (!reads_in_place ||
                 !Score(RowAt(first), dtype, count, query, is_new, block.code_squares, scores)) {
        if (is_new) Convert(first, count, converted);
        Score(converted, DType::kFloat32, count, query, is_new, block.code_squares, scores);
      }
      Hit* const heap = heaps + query * kept_;
      for (size_t at = 0; (at = FindAbove(scores, at, count, ThresholdOf(heap))) < count; ++at) {
        const size_t row = first + at;
        if (IsMasked(row)) continue;
        float exact[8] = {scores[at]};
        if (bounds_first_) {
          Convert(row, 1, converted);
          Score(converted, DType::kFloat32, 1, query, true, exact + 4, exact);
        }
        double score = *exact;
        if (!IsReliable(search_.metric, *exact)) {
          score = search_.coded == nullptr
                      ? Rescore(RowAt(row), dtype, query, scratch)
                      : Rescore(converted + (bounds_first_ ? 0 : at * search_.width),
                                DType::kFloat32, query, scratch);
        }
        Offer(heap, kept_, {score, static_cast<uint32_t>(row)});
      }
    }
  }

  // Empties the heap into the k results from position `first` on, worst hit first.
  void Drain(Hit* heap, size_t first, const Tensor& values, uint32_t* indices) const {
    for (size_t at = search_.k; at-- > 0;) {
      const Hit hit = at < kept_ ? *heap : Hit{};
      if (at < kept_) Offer(heap, at, heap[at]);
      indices[first + at] = hit.row;
      // Adding 0 turns -0 into 0.
      const double value = search_.metric == Metric::kL2 ? std::abs(hit.score) : hit.score + 0;
      if (is_wide_) {
        values.data<double>()[first + at] = value;
      } else {
        values.data<float>()[first + at] = static_cast<float>(value);
      }
    }
  }

  const Search& search_;
  size_t kept_;
  bool is_wide_;
  bool bounds_first_;
  size_t block_rows_;
  Buffer multiples_;  // A row of ones, and then each query as int16.
  Buffer narrowed_;
};

}  // namespace

void NearestRows(const Search& search, const Tensor& values, uint32_t* indices) {
  Searcher(search).Run(values, indices);
}

}  // namespace strew
