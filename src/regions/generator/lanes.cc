#include "regions/generator/lanes.h"

#include <algorithm>
#include <bit>

namespace strew::generator {
namespace {

using enum Op;

constexpr int32_t kNoElement = -1;

Lane LaneOf(Quad quad, size_t element) {
  if (quad.high == kNoNode) return {quad.low, static_cast<uint8_t>(element)};
  return {element < 2 ? quad.low : quad.high, static_cast<uint8_t>(element % 2 * 2)};
}

// The upper half of a 64-bit element.
Lane Next(Lane lane) { return {lane.vector, static_cast<uint8_t>(lane.index + 1)}; }

// For a load that puts whole 32-bit lanes into a vector unchanged, their bytes. Otherwise 0.
size_t BytesLoadedBy(Op op) {
  if (op == kLoad32Zero || op == kLoad32Lane) return 4;
  if (op == kLoad64Zero || op == kLoad64Lane) return 8;
  return op == kLoad ? 16 : 0;
}

}  // namespace

FourRows FourRows::Columns(size_t count, FunctionRef<size_t(size_t column)> source) const {
  FourRows result{dtype, count, {}};
  for (size_t at = 0; at < 4 * count; ++at)
    result.elements.push_back(At(at / count, source(at % count)));
  return result;
}

Array<Lanes::Group> Lanes::GroupsOf(Arrangement arrangement, size_t width) {
  const size_t groups_per_row = (width + 3) / 4;
  Array<Group> groups(arrangement == Arrangement::kByRow ? 4 * groups_per_row : width);
  for (size_t group = 0; group < groups.size(); ++group) {
    for (size_t lane = 0; lane < 4; ++lane) {
      size_t at = arrangement == Arrangement::kDense ? 4 * group + lane : lane * width + group;
      if (arrangement == Arrangement::kByRow) {
        const size_t column = group % groups_per_row * 4 + lane;
        at = column < width ? group / groups_per_row * width + column : kNoElement;
      }
      groups[group].at[lane] = static_cast<int32_t>(at);
    }
  }
  return groups;
}

// Extends four elements of 8 or 16 bits, which lie at the start of a vector.
Quad Lanes::Widen(NodeId stored, DType dtype) {
  const bool is_signed = IsSignedInteger(dtype);
  if (SizeOf(dtype) == 1) stored = loop_.Apply(is_signed ? kExtend8To16S : kExtend8To16U, stored);
  const NodeId words = loop_.Apply(is_signed ? kExtend16To32S : kExtend16To32U, stored);
  return {dtype == DType::kBool ? loop_.Apply(kI32x4Sub, loop_.Splat(0), words) : words};
}

// This may read up to three elements past the end of a buffer, which kReadSlack allows.
Quad Lanes::LoadQuad(NodeId address, size_t first, DType dtype, bool is_invariant) {
  const size_t size = SizeOf(dtype);
  const auto load = [&](Op op, size_t offset) {
    offset += first * size;
    return is_invariant ? loop_.LoadOnce(op, address, offset) : loop_.Load(op, address, offset);
  };
  if (size == 1) return Widen(load(kLoad32Zero, 0), dtype);
  if (size == 2) return {load(IsSignedInteger(dtype) ? kLoad16x4S : kLoad16x4U, 0)};
  return {load(kLoad, 0), size == 8 ? load(kLoad, 16) : kNoNode};
}

FourRows Lanes::Load(NodeId address, DType dtype, size_t width) {
  FourRows rows{dtype, width, Array<Lane>(4 * width), address};
  // With a vector for each row, three columns are quicker to separate than from dense vectors.
  for (const Group& group :
       GroupsOf(width < 3 ? Arrangement::kDense : Arrangement::kByRow, width)) {
    const Quad quad = LoadQuad(address, group.at[0], dtype);
    for (size_t lane = 0; lane < 4 && group.at[lane] != kNoElement; ++lane)
      rows.elements[group.at[lane]] = LaneOf(quad, lane);
  }
  return rows;
}

// Loads 1, 2, 4 or 8 bytes from each address, side by side into one vector.
NodeId Lanes::LoadIntoLanes(std::span<const NodeId> addresses, size_t bytes) {
  constexpr Op kLoads[] = {kLoad8Lane, kLoad16Lane, kLoad32Lane, kLoad64Lane};
  NodeId vector = loop_.Load(LoadOf(bytes), addresses[0], 0);
  for (size_t at = 1; at < addresses.size(); ++at) {
    vector =
        loop_.Load(kLoads[std::countr_zero(bytes)], addresses[at], 0, vector, static_cast<int>(at));
  }
  return vector;
}

FourRows Lanes::Gather(std::span<const NodeId> addresses, DType dtype, size_t run) {
  const size_t count = addresses.size();
  FourRows rows{dtype, count / 4 * run, Array<Lane>(count * run)};
  const size_t size = SizeOf(dtype);
  const size_t bytes = run * size;
  const bool fits_a_lane = bytes <= 8 && std::has_single_bit(bytes);
  for (size_t first = 0; fits_a_lane && size < 4 && first < count; first += 16 / bytes) {
    rows.packed.push_back(
        LoadIntoLanes(addresses.subspan(first, std::min(16 / bytes, count - first)), bytes));
  }
  if (run > 2 || !fits_a_lane) {
    for (size_t at = 0; at < count * run; ++at) {
      const size_t column = at % run;
      rows.elements[at] = LaneOf(LoadQuad(addresses[at / run], column & ~3U, dtype), column % 4);
    }
    return rows;
  }
  // A vector takes the same pick of neighbouring rows, so that it holds whole columns.
  const size_t rows_per_vector = size == 8 || run == 2 ? 2 : 4;
  for (size_t first = 0; first < count; first += rows_per_vector) {
    const auto pick_at = [&](size_t k) { return (first % 4 + k) * (count / 4) + first / 4; };
    Array<NodeId> sources;
    for (size_t k = 0; k < rows_per_vector; ++k) sources.push_back(addresses[pick_at(k)]);
    const NodeId vector = LoadIntoLanes(sources, bytes);
    const Quad quad = size < 4 ? Widen(vector, dtype) : Quad{vector, size == 8 ? vector : kNoNode};
    for (size_t at = 0; at < rows_per_vector * run; ++at)
      rows.elements[pick_at(at / run) * run + at % run] = LaneOf(quad, at);
  }
  return rows;
}

FourRows Lanes::LoadInvariant(NodeId address, DType dtype, size_t width) {
  FourRows rows{dtype, width, Array<Lane>(4 * width)};
  for (size_t column = 0; column < width; ++column) {
    const Lane first = LaneOf(LoadQuad(address, column, dtype, true), 0);
    const Lane second = IsWide(dtype) ? Next(first) : first;
    const NodeId copies = Assemble(first, second, first, second);
    for (size_t row = 0; row < 4; ++row)
      rows.elements[row * width + column] = LaneOf({copies, IsWide(dtype) ? copies : kNoNode}, row);
  }
  return rows;
}

FourRows Lanes::Column(Quad quad, DType dtype) {
  return {dtype, 1, {LaneOf(quad, 0), LaneOf(quad, 1), LaneOf(quad, 2), LaneOf(quad, 3)}};
}

// Moves two lanes into one vector. Equal lanes of two vectors are interleaved, which processors do
// in one instruction, and which serves the neighbouring lanes too: that is how rows are transposed.
void Lanes::BringTogether(Lane& a, Lane& b) {
  if (a.vector == b.vector || a.vector == kNoNode || b.vector == kNoNode) return;
  const bool interleaves = a.index == b.index;
  const uint8_t first = interleaves ? a.index & 2 : a.index;
  const uint8_t second = 4 + (interleaves ? first : b.index);
  const auto after = [&](uint8_t lane) {
    return static_cast<uint8_t>(lane + (interleaves ? 1 : 0));
  };
  a = {loop_.Shuffle(a.vector, b.vector, {first, second, after(first), after(second)}),
       static_cast<uint8_t>(interleaves ? a.index % 2 * 2 : 0)};
  b = Next(a);
}

NodeId Lanes::Assemble(Lane a, Lane b, Lane c, Lane d) {
  Lane lanes[] = {a, b, c, d};
  Array<NodeId> sources;
  const auto list_sources = [&] {
    sources.clear();
    for (const Lane& lane : lanes) {
      if (lane.vector != kNoNode && !sources.Contains(lane.vector)) sources.push_back(lane.vector);
    }
  };
  list_sources();
  if (sources.size() > 2 || c.vector == kNoNode) {
    BringTogether(lanes[0], lanes[1]);
    BringTogether(lanes[2], lanes[3]);
    list_sources();
  }
  uint8_t order[4];
  bool is_in_place = true;
  for (uint8_t at = 0; at < 4; ++at) {
    const Lane& lane = lanes[at];
    // A lane that may hold anything continues its pair, or else stays where it is.
    const uint8_t spare = at % 2 == 1 ? order[at - 1] | 1 : at;
    order[at] = lane.vector == kNoNode ? spare : lane.index + (lane.vector == sources[0] ? 0 : 4);
    is_in_place = is_in_place && order[at] == at;
  }
  return is_in_place ? sources[0] : loop_.Shuffle(sources[0], sources.back(), order);
}

Quad Lanes::QuadOf(const FourRows& rows, const Group& group) {
  Lane lanes[4];
  bool are_neighbours = true;
  for (int32_t at = 0; at < 4 && group.at[at] != kNoElement; ++at) {
    lanes[at] = rows.elements[group.at[at]];
    are_neighbours = are_neighbours && group.at[at] == group.at[0] + at;
  }
  if (are_neighbours && rows.address != kNoNode)
    return LoadQuad(rows.address, group.at[0], rows.dtype);
  if (!IsWide(rows.dtype)) return {Assemble(lanes[0], lanes[1], lanes[2], lanes[3])};
  const auto pair = [&](Lane a, Lane b) { return Assemble(a, Next(a), b, Next(b)); };
  const NodeId low = pair(lanes[0], lanes[1]);
  return {low, lanes[2].vector == kNoNode ? low : pair(lanes[2], lanes[3])};
}

FourRows Lanes::Map(DType dtype, std::span<const FourRows> operands,
                    FunctionRef<Quad(const Quad* operands)> function, bool may_pad) {
  const size_t width = operands[0].width;
  const auto map_in = [&](Arrangement arrangement) {
    FourRows result{dtype, width, Array<Lane>(4 * width)};
    Array<Quad> quads(operands.size());
    for (const Group& group : GroupsOf(arrangement, width)) {
      for (size_t at = 0; at < operands.size(); ++at) quads[at] = QuadOf(operands[at], group);
      const Quad quad = function(quads.data());
      for (size_t lane = 0; lane < 4 && group.at[lane] != kNoElement; ++lane)
        result.elements[group.at[lane]] = LaneOf(quad, lane);
    }
    return result;
  };
  Arrangement best = Arrangement::kByColumn;
  size_t least_cost = SIZE_MAX;
  for (const auto tried : {Arrangement::kByColumn, Arrangement::kDense, Arrangement::kByRow}) {
    if (width == 1 || (tried == Arrangement::kByRow && !may_pad)) break;
    const size_t size = loop_.size();
    map_in(tried);
    const size_t cost = loop_.CountInLoopSince(size);
    loop_.ForgetSince(size);
    if (cost < least_cost) best = tried;
    least_cost = std::min(least_cost, cost);
  }
  return map_in(best);
}

void Lanes::FailIfAny(const FourRows& flags) {
  Array<NodeId> masks;
  NodeId any = kNoNode;
  for (const Lane& lane : flags.elements) {
    if (masks.Contains(lane.vector)) continue;
    masks.push_back(lane.vector);
    any = any == kNoNode ? lane.vector : loop_.Apply(kOr, any, lane.vector);
  }
  loop_.FailIf(loop_.Apply(kAnyTrue, any));
}

Array<NodeId> Lanes::Pack(const FourRows& rows) {
  if (!rows.packed.empty()) return rows.packed;
  Array<NodeId> vectors;
  for (const Group& group : GroupsOf(Arrangement::kDense, rows.width)) {
    const Quad quad = QuadOf(rows, group);
    vectors.push_back(quad.low);
    if (quad.high != kNoNode) vectors.push_back(quad.high);
  }
  if (SizeOf(rows.dtype) >= 4) return vectors;
  // Narrowing saturates, so first every element is cut to the bits that are stored.
  const uint32_t bits = rows.dtype == DType::kBool ? 1 : (1U << 8 * SizeOf(rows.dtype)) - 1;
  for (NodeId& vector : vectors) vector = loop_.Apply(kAnd, vector, loop_.Splat(bits));
  for (size_t size = 4; size > SizeOf(rows.dtype); size /= 2) {
    const size_t count = vectors.size();
    for (size_t at = 0; at < count; at += 2) {
      vectors[at / 2] = loop_.Apply(size == 4 ? kNarrow32To16U : kNarrow16To8U, vectors[at],
                                    vectors[std::min(at + 1, count - 1)]);
    }
    vectors.Truncate((count + 1) / 2);
  }
  return vectors;
}

void Lanes::Store(NodeId address, std::span<const NodeId> packed, size_t bytes) {
  size_t offset = 0;
  for (; offset + 16 <= bytes; offset += 16)
    loop_.Store(kStore, address, offset, packed[offset / 16]);
  if (bytes % 16 >= 8) loop_.Store(kStore64Lane, address, offset, packed.back());
  if (bytes % 8 == 4)
    loop_.Store(kStore32Lane, address, bytes - 4, packed.back(), bytes % 16 >= 8 ? 2 : 0);
}

NodeId Lanes::Run(const FourRows& rows, size_t row, size_t first, size_t count) {
  if (rows.address != kNoNode) {
    const size_t size = SizeOf(rows.dtype);
    return loop_.Load(LoadOf(count * size), rows.address, (row * rows.width + first) * size);
  }
  const auto at = [&](size_t k) { return k < count ? rows.At(row, first + k) : Lane(); };
  if (IsWide(rows.dtype)) return Assemble(at(0), Next(at(0)), at(1), Next(at(1)));
  return Assemble(at(0), at(1), at(2), at(3));
}

// Loading an element again costs less than moving it out of a vector. If all of a vector's elements
// are used that way, the vector itself is never printed.
NodeId Lanes::Scalar(Lane element, DType dtype) {
  const ScalarOps ops = ScalarOpsOf(dtype);
  const size_t size = SizeOf(dtype);
  const size_t byte = 4 * size_t{element.index};
  const Node source = loop_[element.vector];
  if (source.op == kShuffle && size == 4) {
    const auto lane = static_cast<uint8_t>(source.immediate >> 8 * element.index);
    return Scalar({source.operands[lane / 4], static_cast<uint8_t>(lane % 4)}, dtype);
  }
  const size_t loaded = source.is_invariant ? 0 : BytesLoadedBy(source.op);
  const size_t first = source.lane * loaded;
  if (byte >= first && byte + size <= first + loaded)
    return loop_.Load(ops.load, source.operands[0], source.immediate + byte - first);
  // A load into one lane has the other lanes from its second operand.
  if (loaded >= size && source.operands[1] != kNoNode)
    return Scalar({source.operands[1], element.index}, dtype);
  return loop_.ExtractLane(ops.extract, element.vector, static_cast<int>(byte / size));
}

}  // namespace strew::generator
