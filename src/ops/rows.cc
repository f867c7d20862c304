#include "ops/rows.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "core/error.h"
#include "core/threads.h"
#include "kernels/copy.h"
#include "kernels/resolve.h"

namespace strew {

// What is known about one index tensor, under the addressing that it was last used with.
class IndexNotes final : public BufferNotes {
 public:
  void Shed() override {
    rows = {};
    groups = {};
    sources = {};
  }

  Addressing addressing;
  Bounds bounds = Bounds::kError;
  // Counts the addressings so far; Rows made under an earlier one must leave `groups` alone.
  uint32_t edition = 0;
  IndexSummary summary;
  Buffer rows;
  Groups groups;
  // Another index tensor's rows in the order of `groups`, and which contents and edition they are.
  Buffer sources;
  uint64_t sources_key = 0;
};

namespace {

// Below this, looking again is as quick as remembering.
constexpr size_t kLeastIndicesToRemember = 1024;

// Whether an index that is in range is its own row number.
bool IsDirect(const Addressing& addressing) {
  return addressing.depth == 1 && addressing.strides[0] == 1 && addressing.base.rank == 0;
}

bool MayBorrow(const Tensor& indices, const Addressing& addressing) {
  return IsDirect(addressing) && SizeOf(indices.dtype) == sizeof(uint32_t);
}

bool StillHolds(const IndexNotes& notes, const Addressing& now, Bounds bounds) {
  const Addressing& then = notes.addressing;
  if (notes.edition == 0) return false;
  if (notes.summary.in_range && IsDirect(then) && IsDirect(now)) {
    return notes.summary.largest < now.sizes[0];
  }
  const auto same = [](const auto& a, const auto& b) { return std::memcmp(a, b, sizeof a) == 0; };
  return (notes.summary.in_range || notes.bounds == bounds) && then.depth == now.depth &&
         same(then.sizes, now.sizes) && same(then.strides, now.strides) &&
         then.base.rank == now.base.rank && same(then.base.dims, now.base.dims) &&
         same(then.base.strides, now.base.strides);
}

IndexNotes* NotesOf(const Tensor& indices) {
  if (indices.size() < kLeastIndicesToRemember) return nullptr;
  std::unique_ptr<BufferNotes>& notes = indices.storage.notes();
  if (!notes) notes = std::make_unique<IndexNotes>();
  return static_cast<IndexNotes*>(notes.get());
}

// A first use leaves only its findings, which cost no memory.
void NoteFirstUse(IndexNotes& notes, const Addressing& addressing, Bounds bounds,
                  const IndexSummary& summary) {
  notes.Shed();
  notes.addressing = addressing;
  notes.bounds = bounds;
  notes.summary = summary;
  ++notes.edition;
}

bool MayKeep(const Rows& rows) {
  return rows.notes != nullptr && rows.notes->edition == rows.edition;
}

[[noreturn]] void FailAtFirstBadIndex(const Tensor& indices, const char* name,
                                      const Addressing& addressing, Bounds bounds) {
  const auto depth = static_cast<size_t>(addressing.depth);
  size_t at = 0;
  int64_t size = 0;
  int64_t value = 0;
  for (;; ++at) {
    size = addressing.sizes[at % depth];
    value = indices.IntegerAt(at);
    const int64_t least = bounds == Bounds::kError ? 0 : -size;
    if (bounds == Bounds::kClamp ? size == 0 : value < least || value >= size) break;
  }
  Dims position = indices.shape;
  for (int axis = 0; axis < position.rank(); ++axis) {
    position[axis] = static_cast<int64_t>(at / indices.shape.Count(axis + 1)) % indices.shape[axis];
  }
  Fail(Code::kIndex, "{}{} is {}, outside axis {} of size {}{}", name,
       position.rank() > 0 ? Piece(position) : Piece(""),
       indices.dtype == DType::kUint64 ? Piece(indices.data<uint64_t>()[at]) : Piece(value),
       addressing.first_axis + static_cast<int>(at % depth), size,
       value < 0 && value >= -size ? " (bounds: 'fromEnd' counts from the end)" : "");
}

void Join(IndexSummary& whole, const IndexSummary& part) {
  whole.in_range &= part.in_range;
  whole.has_skips |= part.has_skips;
  whole.largest = std::max(whole.largest, part.largest);
}

// Runs `part(begin, end)` over the picks, on several threads if it pays, and joins the findings.
template <class Part>
IndexSummary Summarize(size_t count, uint64_t bytes_each, const Part& part) {
  IndexSummary whole;
  SpinLock lock;
  ParallelFor(count, bytes_each, [&](size_t begin, size_t end) {
    const IndexSummary summary = part(begin, end);
    lock.Hold([&] { Join(whole, summary); });
  });
  return whole;
}

}  // namespace

Rows Rows::Allocate(size_t count) {
  Rows rows;
  rows.owned = Buffer::Of<uint32_t>(count);
  rows.data = rows.owned.data<uint32_t>();
  rows.count = count;
  return rows;
}

Rows ResolveRows(const Tensor& indices, const char* name, const Addressing& addressing,
                 Bounds bounds) {
  Rows rows;
  rows.count = addressing.batches * addressing.picks;
  rows.data = indices.data<uint32_t>();
  if (rows.count == 0) return rows;

  IndexNotes* notes = NotesOf(indices);
  const bool is_reused = notes != nullptr && StillHolds(*notes, addressing, bounds);
  IndexSummary summary{.in_range = false};
  if (is_reused) {
    summary = notes->summary;
    rows.owned = notes->rows;
  }

  const bool may_borrow = MayBorrow(indices, addressing);
  if (may_borrow && !is_reused) {
    summary = Summarize(rows.count, 1, [&](size_t begin, size_t end) {
      return ScanIndices(rows.data + begin, end - begin, addressing.sizes[0]);
    });
  }
  if (!(may_borrow && summary.in_range) && !rows.owned) {
    rows.owned = Buffer::Of<uint32_t>(rows.count);
    summary = Summarize(rows.count, 8, [&](size_t begin, size_t end) {
      return ResolveIndices(indices.data(), indices.dtype, addressing, bounds, begin, end,
                            rows.owned.data<uint32_t>() + begin);
    });
    if (summary.has_skips && bounds != Bounds::kSkip) {
      FailAtFirstBadIndex(indices, name, addressing, bounds);
    }
  }
  if (rows.owned) rows.data = rows.owned.data<uint32_t>();
  rows.has_skips = summary.has_skips;

  if (is_reused) {
    notes->rows = rows.owned;
    rows.groups_cheaply = true;
    rows.notes = notes;
    rows.edition = notes->edition;
  } else if (notes != nullptr) {
    NoteFirstUse(*notes, addressing, bounds, summary);
  }
  return rows;
}

bool PrefersStreaming(const Tensor& indices, const Addressing& addressing, Bounds bounds) {
  // Indices that serve as they stand are only read twice, which matters once they leave the cache.
  const size_t least_blocks = MayBorrow(indices, addressing) ? 64 : 4;
  if (addressing.picks < least_blocks * kStreamedBlock ||
      addressing.batches * addressing.planes != 1) {
    return false;
  }
  const IndexNotes* notes = NotesOf(indices);
  return notes != nullptr && !StillHolds(*notes, addressing, bounds);
}

void StreamRows(const Tensor& indices, const char* name, const Addressing& addressing,
                Bounds bounds, size_t bytes_each, BlockUser use) {
  const bool may_borrow = MayBorrow(indices, addressing);
  const auto stream = [&](size_t first, size_t end) {
    uint32_t rows[kStreamedBlock + kReadSlack];
    Rows block;
    IndexSummary part;
    for (; first < end; first += block.count) {
      block.count = std::min(kStreamedBlock, end - first);
      IndexSummary found{.in_range = false};
      if (may_borrow) {
        block.data = indices.data<uint32_t>() + first;
        found = ScanIndices(block.data, block.count, addressing.sizes[0]);
      }
      if (!found.in_range) {
        block.data = rows;
        found = ResolveIndices(indices.data(), indices.dtype, addressing, bounds, first,
                               first + block.count, rows);
      }
      block.has_skips = found.has_skips;
      use(block, first);
      Join(part, found);
    }
    return part;
  };
  const IndexSummary summary = Summarize(addressing.picks, bytes_each, stream);
  if (summary.has_skips && bounds != Bounds::kSkip) {
    FailAtFirstBadIndex(indices, name, addressing, bounds);
  }
  NoteFirstUse(*NotesOf(indices), addressing, bounds, summary);
}

Rows SkipEitherEnd(const Rows& from, const Rows& to) {
  if (!from.has_skips) return to;
  Rows both = Rows::Allocate(to.count);
  both.has_skips = true;
  MergeSkips(from.data, to.data, to.count, both.owned.data<uint32_t>());
  return both;
}

Groups GroupsOf(const Rows& rows, size_t row_count) {
  const bool keeps = MayKeep(rows);
  if (keeps && rows.notes->groups.starts) return rows.notes->groups;
  Groups groups = GroupByRow(rows.data, rows.count, row_count);
  if (keeps) rows.notes->groups = groups;
  return groups;
}

Buffer InGroupOrder(const void* values, const Groups& groups) {
  if (!groups.order) return {};
  const size_t count = groups.starts.data<uint32_t>()[groups.count];
  Buffer ordered = Buffer::Of<uint32_t>(count);
  ParallelFor(count, 8, [&](size_t begin, size_t end) {
    PickRows({.out = ordered.data() + begin * sizeof(uint32_t),
              .source = static_cast<const uint8_t*>(values),
              .from = groups.order.data<uint32_t>() + begin,
              .count = end - begin,
              .row_bytes = sizeof(uint32_t)});
  });
  return ordered;
}

Buffer SourcesOf(const Rows& from, const Rows& to, const Groups& groups) {
  if (!MayKeep(from) || !MayKeep(to)) return InGroupOrder(from.data, groups);
  IndexNotes& notes = *to.notes;
  const uint64_t key = uint64_t{from.notes->serial()} << 32 | from.edition;
  if (!notes.sources || notes.sources_key != key) {
    notes.sources = InGroupOrder(from.data, groups);
    notes.sources_key = key;
  }
  return notes.sources;
}

}  // namespace strew
