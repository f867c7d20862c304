// Quantised rows first get an upper bound on their score, from an integer dot product. The few that
// pass it are decoded and scored as floats, so the result is that of the decoded table. A float32
// score that overflowed or underflowed is computed again in float64.
#include "indexing/row_scanner.h"

#include <algorithm>
#include <cmath>

#include "core/tuning.h"
#include "dense/elementwise.h"
#include "dense/fill.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/matvec.h"
#include "kernels/wide_scores.h"

namespace strew {
namespace {

static_assert(CodedBlock::kMostRows == RowBlock::kMostRows);

// What a float32 score must exceed to be a match, or NaN if any score may be. A row that ties with
// the bar wins only if it is the lower one.
float ThresholdOf(const Matches& matches, const RowBlock& block) {
  const auto bar = static_cast<float>(matches.bar().score);
  if (!std::isfinite(bar)) return NAN;
  return matches.bar().row < block.lowest ? bar : std::nextafter(bar, -INFINITY);
}

// `bytes`, with room to read past them, as a multiple of a vector.
uint64_t Padded(uint64_t bytes) { return (bytes + kReadSlack + 15) / 16 * 16; }

}  // namespace

struct RowScanner::Workspace {
  CodedBlock coded;
  alignas(16) float scores[RowBlock::kMostRows];
  double* pair;        // A row and a query in float64.
  uint8_t* picked;     // The listed rows of a block, as they are stored.
  uint8_t* converted;  // Rows in the dtype of the search.
};

RowScanner::RowScanner(const Search& search, size_t tasks)
    : search_(search),
      bounds_first_(search.coded != nullptr && search.width <= kWidestBoundedRow),
      stored_row_bytes_(search.table.shape.Count(1) * SizeOf(search.table.dtype)),
      queries_(search.queries) {
  const uint64_t row_bytes = uint64_t{search.width} * SizeOf(queries_.dtype);
  const uint64_t scanned_bytes = bounds_first_ ? search.width : row_bytes;
  const uint64_t cached_rows = tuning::kFetchedBytes / (scanned_bytes + 1) / 4 * 4 + 4;
  // Rows that are read only once need not stay in cache, and longer streams come faster.
  const RowFilter& filter = search.filter;
  const bool has_lists = filter.mask != nullptr || filter.among || filter.exclude;
  const bool streams =
      search.query_count == 1 && search.table.dtype == DType::kFloat32 && !has_lists;
  block_rows_ = std::min<uint64_t>(streams ? SIZE_MAX : cached_rows, RowBlock::kMostRows);

  const size_t staged_rows = std::min(streams ? 0 : block_rows_, filter.rows);
  const size_t converted_rows = search.table.dtype == queries_.dtype ? 0
                                : bounds_first_ ? std::min(tuning::kRowsToDecodeAtOnce, staged_rows)
                                                : staged_rows;
  const uint64_t pair_bytes = Padded(uint64_t{2} * search.width * sizeof(double));
  const uint64_t picked_bytes = Padded(uint64_t{staged_rows} * stored_row_bytes_);
  const uint64_t task_bytes = pair_bytes + picked_bytes + Padded(converted_rows * row_bytes);
  staging_ = Buffer::Allocate(tasks * task_bytes);
  workspaces_ = Buffer::Of<Workspace>(tasks);
  FillElements(workspaces_.data(), 0, 1, tasks * sizeof(Workspace));
  for (size_t task = 0; task < tasks; ++task) {
    Workspace& space = workspaces_.data<Workspace>()[task];
    uint8_t* const own = staging_.data() + task * task_bytes;
    space.pair = reinterpret_cast<double*>(own);
    space.picked = own + pair_bytes;
    space.converted = space.picked + picked_bytes;
  }

  if (search.metric == Metric::kCosine && !search.is_wide()) {
    const Element length = ElementOf(kCosineQueryLength, DType::kFloat32);
    queries_ = Combined(Binary::kMul, queries_, Filled(DType::kFloat32, {}, length));
  }
  if (bounds_first_) PrepareCodedQueries();
}

void RowScanner::PrepareCodedQueries() {
  const size_t width = search_.width;
  const size_t count = search_.query_count;
  const size_t stride = (width + 15) / 16 * 16;
  multiples_ = Buffer::Of<int16_t>(uint64_t{count + 1} * stride);
  auto* const multiples = multiples_.data<int16_t>();
  FillElements(multiples, 0, sizeof(int16_t), (count + 1) * stride);
  FillElements(multiples, 1, sizeof(int16_t), width);
  narrowed_ = Buffer::Of<NarrowQuery>(count);
  void* const zeros = workspaces_.data<Workspace>()->pair;
  FillElements(zeros, 0, sizeof(float), width);
  for (size_t query = 0; query < count; ++query) {
    NarrowQuery& narrow = narrowed_.data<NarrowQuery>()[query];
    narrow = Narrow(search_.QueryAt<float>(query), width, multiples + (query + 1) * stride);
    float scores[8] = {};
    if (search_.metric == Metric::kL2)
      Score(zeros, DType::kFloat32, 1, query, true, scores + 4, scores);
    narrow.zero_row_score = *scores;
  }
}

void RowScanner::Scan(const RowBlock& block, std::span<Matches* const> queries, size_t task) const {
  Workspace& space = workspaces_.data<Workspace>()[task];
  if (search_.is_wide()) return ScanWide(block, queries, space);
  bounds_first_ ? ScanCodes(block, queries, space) : ScanFloats(block, queries, space);
}

double RowScanner::ScoreOf(uint32_t row, size_t query, size_t task) const {
  Workspace& space = workspaces_.data<Workspace>()[task];
  const void* values = search_.table.data() + row * stored_row_bytes_;
  if (search_.table.dtype != queries_.dtype) {
    if (search_.coded != nullptr) {
      DecodeRows(*search_.coded, nullptr, row, 1, reinterpret_cast<float*>(space.converted));
    } else {
      CastElements(values, search_.table.dtype, space.converted, queries_.dtype, search_.width);
    }
    values = space.converted;
  }
  if (search_.is_wide()) {
    return WideScore(search_.metric, static_cast<const double*>(values),
                     search_.QueryAt<double>(query), search_.width);
  }
  Score(values, DType::kFloat32, 1, query, true, space.coded.code_squares, space.scores);
  return Checked(*space.scores, values, DType::kFloat32, query, space);
}

// The block's rows end to end, as the table stores them.
const uint8_t* RowScanner::Stored(const RowBlock& block, Workspace& space) const {
  const uint8_t* const table = search_.table.data();
  if (block.listed == nullptr || stored_row_bytes_ == 0)
    return table + block.lowest * stored_row_bytes_;
  PickRows({.out = space.picked,
            .source = table,
            .from = block.listed,
            .count = block.count,
            .row_bytes = stored_row_bytes_,
            .plane_bytes = search_.filter.rows * stored_row_bytes_});
  return space.picked;
}

void RowScanner::ScanWide(const RowBlock& block, std::span<Matches* const> queries,
                          Workspace& space) const {
  const size_t width = search_.width;
  const uint8_t* rows = Stored(block, space);
  if (search_.table.dtype != DType::kFloat64) {
    CastElements(rows, search_.table.dtype, space.converted, DType::kFloat64, block.count * width);
    rows = space.converted;
  }
  for (Matches* const matches : queries) {
    const size_t query = matches->query();
    for (size_t at = 0; at < block.count; ++at) {
      const double* const row = reinterpret_cast<const double*>(rows) + at * width;
      const double score = WideScore(search_.metric, row, search_.QueryAt<double>(query), width);
      if (score >= matches->bar().score && search_.filter.Allows(query, block.RowAt(at)))
        matches->Offer({score, block.RowAt(at)});
    }
  }
}

void RowScanner::ScanFloats(const RowBlock& block, std::span<Matches* const> queries,
                            Workspace& space) const {
  const size_t count = block.count;
  DType dtype = search_.table.dtype;
  const uint8_t* rows = search_.coded == nullptr ? Stored(block, space) : nullptr;
  // For several queries it is quicker to widen float16 once.
  bool is_readable = dtype == DType::kFloat32 || (dtype == DType::kFloat16 && queries.size() == 1);
  float* const squares = space.coded.code_squares;
  for (Matches* const matches : queries) {
    const size_t query = matches->query();
    if (!is_readable ||
        !Score(rows, dtype, count, query, matches == queries[0], squares, space.scores)) {
      if (search_.coded != nullptr) {
        DecodeRows(*search_.coded, block.listed, block.lowest, count,
                   reinterpret_cast<float*>(space.converted));
      } else {
        CastElements(rows, dtype, space.converted, DType::kFloat32, count * search_.width);
      }
      rows = space.converted;
      dtype = DType::kFloat32;
      is_readable = Score(rows, dtype, count, query, true, squares, space.scores);
    }
    for (size_t at = 0;
         (at = FindAbove(space.scores, at, count, ThresholdOf(*matches, block))) < count; ++at) {
      if (!search_.filter.Allows(query, block.RowAt(at))) continue;
      const uint8_t* const row = rows + at * search_.width * SizeOf(dtype);
      matches->Offer({Checked(space.scores[at], row, dtype, query, space), block.RowAt(at)});
    }
  }
}

void RowScanner::ScanCodes(const RowBlock& block, std::span<Matches* const> queries,
                           Workspace& space) const {
  constexpr size_t kAtOnce = tuning::kRowsToDecodeAtOnce;
  const CodedRows& table = *search_.coded;
  CodedBlock& coded = space.coded;
  coded.codes = Stored(block, space);
  coded.count = block.count;
  ReadRowValues(table.scales, block.listed, block.lowest, block.count, coded.scales);
  if (table.has_biases())
    ReadRowValues(table.biases, block.listed, block.lowest, block.count, coded.biases);
  MeasureBlock(table, search_.metric, multiples_.data<int16_t>(), coded);
  auto* const decoded = reinterpret_cast<float*>(space.converted);
  for (Matches* const matches : queries) {
    const size_t query = matches->query();
    BoundScores(table, search_.metric, coded, narrowed_.data<NarrowQuery>()[query], space.scores);
    for (size_t at = 0; at < block.count;) {
      const float threshold = ThresholdOf(*matches, block);
      uint32_t passed[kAtOnce + kReadSlack / sizeof(uint32_t)];
      size_t count = 0;
      for (; count < kAtOnce &&
             (at = FindAbove(space.scores, at, block.count, threshold)) < block.count;
           ++at) {
        if (search_.filter.Allows(query, block.RowAt(at))) passed[count++] = block.RowAt(at);
      }
      if (count == 0) break;
      float scores[kAtOnce] = {};
      float squares[kAtOnce] = {};
      DecodeRows(table, passed, 0, count, decoded);
      Score(decoded, DType::kFloat32, count, query, true, squares, scores);
      for (size_t i = 0; i < count; ++i) {
        const float* const row = decoded + i * search_.width;
        matches->Offer({Checked(scores[i], row, DType::kFloat32, query, space), passed[i]});
      }
    }
  }
}

// The scores of float32 or float16 rows; false if float16 rows must be converted first. A cosine
// reads the rows' squared lengths from `squares`, and with `measures` first writes them there.
bool RowScanner::Score(const void* rows, DType dtype, size_t count, size_t query, bool measures,
                       float* squares, float* scores) const {
  const Metric metric = search_.metric;
  if (!CompareRows(scores, rows, dtype, queries_.data<float>() + query * search_.width, count,
                   search_.width, metric == Metric::kL2,
                   measures && metric == Metric::kCosine ? squares : nullptr))
    return false;
  FinishScores(metric, scores, squares, count);
  return true;
}

// `score` if it is reliable, and otherwise the row's score worked out in float64. That is rounded
// as it will be shown, unless it would overflow: rows that are too far away for float32 still keep
// their order.
double RowScanner::Checked(float score, const void* row, DType dtype, size_t query,
                           Workspace& space) const {
  if (IsReliable(search_.metric, score)) return score;
  const size_t width = search_.width;
  CastElements(row, dtype, space.pair, DType::kFloat64, width);
  CastElements(search_.QueryAt<float>(query), DType::kFloat32, space.pair + width, DType::kFloat64,
               width);
  const double wide = WideScore(search_.metric, space.pair, space.pair + width, width);
  const auto rounded = static_cast<float>(wide);
  return std::isfinite(rounded) ? rounded : wide;
}

}  // namespace strew
