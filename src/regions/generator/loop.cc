#include "regions/generator/loop.h"

#include <algorithm>
#include <initializer_list>

namespace strew::generator {
namespace {

using enum Op;
using Bytes = Array<uint8_t>;

// The parts of the binary format that are no expressions.
enum Code : uint8_t {
  kBlock = 0x02,
  kLoop = 0x03,
  kEnd = 0x0B,
  kBranchIf = 0x0D,
  kReturn = 0x0F,
  kLocalSet = 0x21,
  kLocalTee = 0x22,
  kNoResult = 0x40,
  kLessUnsigned = 0x49,
  kFunctionType = 0x60,
  kVectorType = 0x7B,
  kF64Type = 0x7C,
  kF32Type = 0x7D,
  kI64Type = 0x7E,
  kI32Type = 0x7F,
  kVectorPrefix = 0xFD,
};
enum Section : uint8_t { kTypes = 1, kImports = 2, kFunctions = 3, kExports = 7, kBodies = 10 };

// The function's three parameters and its counter come before the nodes' locals.
enum Local : uint8_t { kAddresses, kArguments, kRows, kRow, kFirstFreeLocal };

constexpr size_t kBuckets = 1024;

void Put(Bytes& code, std::initializer_list<uint8_t> bytes) { code.Append(bytes); }

void PutUnsigned(Bytes& code, size_t value) {
  for (; value >= 0x80; value >>= 7) code.push_back(static_cast<uint8_t>(value | 0x80));
  code.push_back(static_cast<uint8_t>(value));
}

void PutSigned(Bytes& code, int32_t value) {
  for (; value < -0x40 || value >= 0x40; value >>= 7)
    code.push_back(static_cast<uint8_t>(value | 0x80));
  code.push_back(static_cast<uint8_t>(value & 0x7F));
}

void PutWithLength(Bytes& code, const Bytes& contents) {
  PutUnsigned(code, contents.size());
  code.Append(contents);
}

constexpr uint8_t ByteOf(Op op) { return static_cast<uint8_t>(op); }
constexpr bool IsVectorOp(Op op) { return (static_cast<uint16_t>(op) & kVector) != 0; }
constexpr bool MovesOneLane(Op op) { return op >= kLoad8Lane && op <= kStore64Lane; }

constexpr bool ExtractsLane(Op op) { return op >= kI32Extract && op <= kF64Extract; }

constexpr bool HasOffset(Op op) {
  return (op >= kI32Load && op <= kF64Store) || (op >= kLoad && op <= kStore) ||
         (op >= kLoad8Lane && op <= kLoad64Zero);
}

constexpr Code ResultTypeOf(Op op) {
  switch (op) {
    case kF64Load:
    case kF64Extract:
    case kF64Add:
    case kF64FromF32:
      return kF64Type;
    case kF32Load:
    case kF32Extract:
      return kF32Type;
    case kI64Load:
    case kI64Extract:
    case kI64Add:
    case kI64FromI32S:
    case kI64FromI32U:
      return kI64Type;
    case kI32Extract:
    case kAnyTrue:
      return kI32Type;
    default:
      return IsVectorOp(op) ? kVectorType : kI32Type;
  }
}

}  // namespace

Loop::Loop() : buckets_(kBuckets, kNoNode), row_(Intern({.op = kLocalGet, .immediate = kRow})) {}

NodeId& Loop::BucketOf(const Node& node) {
  uint32_t hash = node.immediate + static_cast<uint32_t>(node.op);
  for (const NodeId operand : node.operands) hash = hash * 31 + static_cast<uint32_t>(operand);
  return buckets_[hash % kBuckets];
}

NodeId Loop::Intern(const Node& node) {
  NodeId& first = BucketOf(node);
  for (NodeId id = first; id != kNoNode; id = entries_[id].next_in_bucket) {
    if (entries_[id].node == node) return id;
  }
  entries_.push_back({node, first});
  return first = static_cast<NodeId>(entries_.size() - 1);
}

size_t Loop::CountInLoopSince(size_t size) const {
  return std::count_if(entries_.begin() + size, entries_.end(),
                       [](const Entry& entry) { return !entry.node.is_invariant; });
}

void Loop::ForgetSince(size_t size) {
  for (; entries_.size() > size; entries_.pop_back())
    BucketOf(entries_.back().node) = entries_.back().next_in_bucket;
}

NodeId Loop::Apply(Op op, NodeId a, NodeId b, NodeId c) {
  Node node{op, {a, b, c}};
  node.is_invariant = std::ranges::all_of(
      node.operands, [&](NodeId id) { return id == kNoNode || (*this)[id].is_invariant; });
  return Intern(node);
}

NodeId Loop::Integer(uint32_t value) {
  return Intern({.op = kI32Const, .immediate = value, .is_invariant = true});
}

NodeId Loop::Shuffle(NodeId a, NodeId b, const uint8_t (&lanes)[4]) {
  Node node{kShuffle, {a, b, kNoNode}};
  for (int at = 0; at < 4; ++at) node.immediate |= uint32_t{lanes[at]} << 8 * at;
  node.is_invariant = (*this)[a].is_invariant && (*this)[b].is_invariant;
  return Intern(node);
}

NodeId Loop::ExtractLane(Op op, NodeId vector, int lane) {
  return Intern({.op = op,
                 .operands = {vector, kNoNode, kNoNode},
                 .lane = static_cast<uint8_t>(lane),
                 .is_invariant = (*this)[vector].is_invariant});
}

NodeId Loop::Address(size_t index) {
  const NodeId addresses = Intern({.op = kLocalGet, .immediate = kAddresses, .is_invariant = true});
  return LoadOnce(kI32Load, addresses, 4 * index);
}

NodeId Loop::Argument(uint32_t value) {
  if (!arguments_.Contains(value)) arguments_.push_back(value);
  const NodeId list = Intern({.op = kLocalGet, .immediate = kArguments, .is_invariant = true});
  return LoadOnce(kI32Load, list, 4 * (std::ranges::find(arguments_, value) - arguments_.begin()));
}

NodeId Loop::Load(Op op, NodeId address, size_t offset, NodeId vector, int lane) {
  return Intern(
      {op, {address, vector, kNoNode}, static_cast<uint32_t>(offset), static_cast<uint8_t>(lane)});
}

NodeId Loop::LoadOnce(Op op, NodeId address, size_t offset) {
  return Intern({op, {address, kNoNode, kNoNode}, static_cast<uint32_t>(offset), 0, true});
}

NodeId Loop::Reload(Op op, NodeId address, size_t offset) {
  return Intern(
      {op, {address, kNoNode, kNoNode}, static_cast<uint32_t>(offset), 0, false, stores_ + 1});
}

// Prints the operands, which have been evaluated, and then the node's own instruction.
void Loop::Print(const Node& node, Bytes& code) const {
  for (const NodeId id : node.operands) {
    if (id == kNoNode) continue;
    if (entries_[id].local < 0) {
      Print(entries_[id].node, code);
    } else {
      code.push_back(ByteOf(kLocalGet));
      PutUnsigned(code, entries_[id].local);
    }
  }
  if (IsVectorOp(node.op)) {
    code.push_back(kVectorPrefix);
    PutUnsigned(code, ByteOf(node.op));
  } else {
    code.push_back(ByteOf(node.op));
  }
  if (node.op == kI32Const) PutSigned(code, static_cast<int32_t>(node.immediate));
  if (HasOffset(node.op)) code.push_back(0);  // No alignment is promised.
  if (HasOffset(node.op) || node.op == kLocalGet) PutUnsigned(code, node.immediate);
  if (MovesOneLane(node.op) || ExtractsLane(node.op)) code.push_back(node.lane);
  for (int byte = 0; node.op == kShuffle && byte < 16; ++byte)
    code.push_back(static_cast<uint8_t>(4 * (node.immediate >> 8 * (byte / 4)) + byte % 4));
}

void Loop::Evaluate(NodeId id) {
  if (id == kNoNode || entries_[id].local >= 0) return;
  const Node& node = entries_[id].node;
  // These are printed wherever they are used, where an engine can fold them into its instructions.
  if (node.op == kI32Const || node.op == kLocalGet) return;
  for (const NodeId operand : node.operands) Evaluate(operand);
  Bytes& code = node.is_invariant ? prologue_ : body_;
  Print(node, code);
  entries_[id].local = static_cast<int32_t>(kFirstFreeLocal + local_types_.size());
  local_types_.push_back(ResultTypeOf(node.op));
  code.push_back(kLocalSet);
  PutUnsigned(code, entries_[id].local);
}

void Loop::Store(Op op, NodeId address, size_t offset, NodeId value, int lane) {
  Evaluate(address);
  Evaluate(value);
  Print({op, {address, value, kNoNode}, static_cast<uint32_t>(offset), static_cast<uint8_t>(lane)},
        body_);
  ++stores_;
}

void Loop::FailIf(NodeId condition) {
  Evaluate(condition);
  Print({.op = kLocalGet, .immediate = static_cast<uint32_t>(entries_[condition].local)}, body_);
  Put(body_, {kBranchIf, 1});  // To the end of the block around the loop.
}

Bytes Loop::Finish(bool is_heap_shared) const {
  constexpr uint8_t kGet = ByteOf(kLocalGet);
  constexpr uint8_t kConst = ByteOf(kI32Const);
  Bytes function;
  PutUnsigned(function, 1 + local_types_.size());
  Put(function, {1, kI32Type});
  for (const uint8_t type : local_types_) Put(function, {1, type});
  function.Append(prologue_);
  Put(function, {kBlock, kNoResult, kLoop, kNoResult});
  function.Append(body_);
  Put(function, {kGet, kRow, kConst, 4, ByteOf(kI32Add), kLocalTee, kRow});
  Put(function, {kGet, kRows, kLessUnsigned, kBranchIf, 0, kEnd});
  Put(function, {kConst, 1, kReturn, kEnd, kConst, 0, kEnd});

  Bytes module = {0, 'a', 's', 'm', 1, 0, 0, 0};
  const auto put_section = [&](Section section, const Bytes& contents) {
    module.push_back(section);
    PutWithLength(module, contents);
  };
  // Each section is a count of 1 and then its only entry.
  put_section(kTypes, {1, kFunctionType, 3, kI32Type, kI32Type, kI32Type, 1, kI32Type});
  // A memory of at least 0 pages. A shared one must give its maximum too, which is 65,536.
  put_section(kImports, is_heap_shared ? Bytes{1, 1, 'a', 1, 'b', 2, 3, 0, 0x80, 0x80, 4}
                                       : Bytes{1, 1, 'a', 1, 'b', 2, 0, 0});
  put_section(kFunctions, {1, 0});
  put_section(kExports, {1, 1, 'c', 0, 0});
  Bytes bodies = {1};
  PutWithLength(bodies, function);
  put_section(kBodies, bodies);
  return module;
}

}  // namespace strew::generator
