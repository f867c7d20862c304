// The segment kernel: a tile of each output row stays in registers across the row's picks.
#include <algorithm>
#include <limits>

#include "kernels/copy.h"
#include "kernels/reducers.h"
#include "kernels/scatter.h"

namespace strew {
namespace {

constexpr Full<float> kFloats;

// Picks looked up at a time. Their rows stay in cache while the tiles go over them.
constexpr size_t kBatch = 64;

// Some of one row's picks.
struct Piece {
  float* out;
  const uint8_t* const* sources;
  const float* weights;
  size_t count;
  bool reads_out;
};

template <class Op>
constexpr float kIdentity = std::is_same_v<Op, SumOf>   ? 0
                            : std::is_same_v<Op, MaxOf> ? -std::numeric_limits<float>::infinity()
                                                        : std::numeric_limits<float>::infinity();

// Reduces `kVectors` vectors from `column` on. The last of them starts at `last_column`, where it
// may overlap the one before, so that a row needs no scalar tail.
template <size_t kVectors, class Stored, class Op, bool kWeighted>
HWY_INLINE void ReduceTile(const Piece& piece, size_t column, size_t last_column) {
  const auto column_of = [&](size_t i) { return i + 1 < kVectors ? column + 4 * i : last_column; };
  hn::Vec<Full<float>> totals[kVectors];
#pragma clang loop unroll(full)
  for (size_t i = 0; i < kVectors; ++i) {
    totals[i] = piece.reads_out ? hn::LoadU(kFloats, piece.out + column_of(i))
                                : hn::Set(kFloats, kIdentity<Op>);
  }
  size_t pick = 0;
  do {
    const auto* source = reinterpret_cast<const Stored*>(piece.sources[pick]);
    const Stored* tile = source + column;
#pragma clang loop unroll(full)
    for (size_t i = 0; i < kVectors; ++i) {
      auto value = LoadAs(kFloats, i + 1 < kVectors ? tile + 4 * i : source + last_column);
      if constexpr (kWeighted) value = hn::Mul(value, hn::Set(kFloats, piece.weights[pick]));
      totals[i] = Op{}(totals[i], value);
    }
  } while (++pick < piece.count);
#pragma clang loop unroll(full)
  for (size_t i = 0; i < kVectors; ++i) hn::StoreU(totals[i], kFloats, piece.out + column_of(i));
}

template <class Stored, class Op, bool kWeighted>
void ReducePiece(const Piece& given, size_t width) {
  const Piece piece = given;
  size_t column = 0;
  // A tile may not leave fewer than 4 columns, for the overlap has to stay within one tile.
  const auto take = [&]<size_t kVectors>() __attribute__((always_inline)) {
    for (size_t left = width - column; left > 4 * (kVectors - 1); left = width - column) {
      if (left > 4 * kVectors && left < 4 * kVectors + 4 && kVectors > 1) return;
      const size_t taken = std::min(left, 4 * kVectors);
      ReduceTile<kVectors, Stored, Op, kWeighted>(piece, column, column + taken - 4);
      column += taken;
    }
  };
  if constexpr (std::is_same_v<Stored, float>) take.template operator()<8>();
  take.template operator()<4>();
  take.template operator()<2>();
  while (column < width) {
    // What is left is 4, or 9 to 11 columns, of which the last 5 to 7 make a tile of two.
    ReduceTile<1, Stored, Op, kWeighted>(piece, column, column);
    column += 4;
    if (column < width) {
      ReduceTile<2, Stored, Op, kWeighted>(piece, column, width - 4);
      return;
    }
  }
}

using PieceKernel = void (*)(const Piece& piece, size_t width);

HWY_NOINLINE void ReduceGroups(const GroupedScatter& scatter, size_t begin, size_t end,
                               PieceKernel reduce_piece) {
  const RowScatter job = scatter.rows;
  const Groups& groups = *scatter.groups;
  const auto* rows = groups.rows.data<uint32_t>();
  const auto* starts = groups.starts.data<uint32_t>();
  const uint32_t* order = groups.order ? groups.order.data<uint32_t>() : nullptr;
  const auto* given_weights = reinterpret_cast<const float*>(job.weights);
  const auto fill_rows = [&](size_t first, size_t last) {
    if (!scatter.fills || first == last) return;
    FillElements(job.out + first * job.row_bytes, scatter.fill, sizeof(float),
                 (last - first) * job.width);
  };

  const uint8_t* sources[kBatch];
  float weights[kBatch];
  std::fill_n(weights, kBatch, 1.0F);
  size_t group = begin;
  size_t next_row = begin > 0 ? rows[begin - 1] + 1 : 0;
  for (size_t first = starts[begin]; first < starts[end]; first += kBatch) {
    const size_t last = std::min<size_t>(first + kBatch, starts[end]);
    for (size_t place = first; place < last; ++place) {
      const size_t pick = order != nullptr ? order[place] : place;
      const size_t source_row = job.from != nullptr ? job.from[pick] : pick;
      sources[place - first] = job.source + source_row * job.source_row_bytes;
      if (given_weights != nullptr) weights[place - first] = given_weights[pick];
    }
    for (size_t place = first; place < last;) {
      const size_t stop = std::min<size_t>(last, starts[group + 1]);
      uint8_t* out = job.out + rows[group] * job.row_bytes;
      reduce_piece(
          {reinterpret_cast<float*>(out), sources + (place - first), weights + (place - first),
           stop - place, scatter.reads_self || place != starts[group]},
          job.width);
      place = stop;
      if (stop != starts[group + 1]) break;
      if (scatter.divides) {
        const uint32_t count = starts[group + 1] - starts[group];
        DivideRows(out, DType::kFloat32, &count, scatter.reads_self ? 1 : 0, 1, job.width);
      }
      fill_rows(next_row, rows[group]);
      next_row = rows[group++] + 1;
    }
  }
  if (end == groups.count) fill_rows(next_row, job.row_count);
}

template <class Stored, class Op, bool kWeighted>
void Grouped(const GroupedScatter& scatter, size_t begin, size_t end) {
  ReduceGroups(scatter, begin, end, ReducePiece<Stored, Op, kWeighted>);
}

}  // namespace

GroupedKernel GroupedKernelFor(Reduce reduce, DType source, bool weighted) {
  // The rarer jobs multiply by weights of 1 rather than have kernels of their own.
  return WithReducer(reduce, [&]<class Op>(Op /*op*/) -> GroupedKernel {
    if (source == DType::kFloat16) return Grouped<Half, Op, true>;
    if (!weighted) return Grouped<float, Op, !std::is_same_v<Op, SumOf>>;
    return Grouped<float, Op, true>;
  });
}

}  // namespace strew
