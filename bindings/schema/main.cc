// Prints web/generated/boundary.ts: all that TypeScript knows of C++'s layouts, enums, attributes
// and ops. This program is itself built for wasm, so that its offsets are those of the library.
#include <cstddef>
#include <cstdio>
#include <string_view>
#include <utility>

#include "../exchange.h"
#include "bridges/file_codes.h"
#include "core/array.h"
#include "ops/registry.h"
#include "regions/instruction.h"

namespace strew {

// A friend of Dims, whose fields are private.
struct DimsLayout {
  static constexpr size_t kRank = offsetof(Dims, rank_);
  static constexpr size_t kValues = offsetof(Dims, values_);
};

namespace {

using bindings::Exchange;

template <class... Values>
void Print(const char* pattern, const Values&... values) {
  std::puts(Format(pattern, values...).c_str());
}

String Quoted(std::span<const char* const> names, const char* separator = ", ") {
  Joined list(separator);
  for (const char* name : names) list.Add(Format("'{}'", name));
  return list.text();
}

// Defines `<name>Layout`, with the size of the struct and the offset of each field, in bytes.
void PrintStruct(const char* name, size_t bytes,
                 std::initializer_list<std::pair<const char*, size_t>> fields) {
  Joined list(", ");
  for (const auto& [field, offset] : fields) list.Add(Format("{}: {}", field, offset));
  Print("export const {}Layout = { bytes: {}, {} } as const;", name, bytes, list.text());
}

#define FIELD(Struct, field) {#field, offsetof(Struct, field)}

void PrintLayouts() {
  Print("export const maxRank = {};", kMaxRank);
  Print("export const inlineHandleCount = {};", Exchange::kInlineHandles);
  Print("export const walkOperandCount = {};", Walk::kMaxOperands);
  PrintStruct("dims", sizeof(Dims), {{"rank", DimsLayout::kRank}, {"values", DimsLayout::kValues}});
  PrintStruct("tensor", sizeof(Tensor), {FIELD(Tensor, shape), FIELD(Tensor, dtype)});
  PrintStruct("exchange", sizeof(Exchange),
              {FIELD(Exchange, failure_code),
               FIELD(Exchange, failure_message),
               FIELD(Exchange, handles),
               FIELD(Exchange, inline_handles),
               {"given", offsetof(Exchange, attrs) + offsetof(Attrs, given)}});
  PrintStruct("walk", sizeof(Walk), {FIELD(Walk, rank), FIELD(Walk, dims), FIELD(Walk, strides)});
  PrintStruct("addressing", sizeof(Addressing),
              {FIELD(Addressing, batches), FIELD(Addressing, planes), FIELD(Addressing, rows),
               FIELD(Addressing, picks), FIELD(Addressing, width), FIELD(Addressing, depth),
               FIELD(Addressing, first_axis), FIELD(Addressing, sizes), FIELD(Addressing, strides),
               FIELD(Addressing, base)});
  PrintStruct("split", sizeof(AxisSplit),
              {FIELD(AxisSplit, outer), FIELD(AxisSplit, length), FIELD(AxisSplit, inner)});
  PrintStruct("plan", sizeof(Plan),
              {FIELD(Plan, index), FIELD(Plan, source), FIELD(Plan, reduce), FIELD(Plan, walks),
               FIELD(Plan, offset), FIELD(Plan, split)});
}

// Adds the enumerators from `kNumber` on, with `kLogSigmoid` as 'logSigmoid'. They are read from
// this function's own signature, where Clang spells a number that has no name as a cast.
template <class Enum, int kNumber = 0, Enum kValue = static_cast<Enum>(kNumber)>
void AddEnumerators(Joined& list) {
  constexpr std::string_view kSignature = __PRETTY_FUNCTION__;
  constexpr std::string_view kLast = kSignature.substr(kSignature.rfind("::") + 2);
  if constexpr (kLast[0] == 'k') {
    const char initial[] = {static_cast<char>(kLast[1] - 'A' + 'a'), '\0'};
    list.Add(Format("'{}{}'", initial, String(kLast.substr(2, kLast.size() - 3))));
    AddEnumerators<Enum, kNumber + 1>(list);
  }
}

template <class Enum>
void PrintEnumerators(const char* name) {
  Joined list(", ");
  AddEnumerators<Enum>(list);
  Print("export const {} = [{}] as const;", name, list.text());
}

void PrintEnums() {
  PrintEnumerators<Opcode>("opcodeNames");
  PrintEnumerators<MapFunction::Kind>("mapKindNames");
  PrintEnumerators<Unary>("unaryNames");
  PrintEnumerators<Binary>("binaryNames");
  Print("export const dtypeNames = [{}] as const;", Quoted(kDTypeNames));
  Print("/** Code 1 is the first. */\nexport const errorCodes = [{}] as const;",
        Quoted(kCodeNames));
  Print("export type Role = {};", Quoted(kRoleNames, " | "));
  Print("export const traits = {");
#define PRINT_TRAIT(trait, name) Print("  {}: {},", name, Traits(Trait::trait));
  STREW_TRAITS(PRINT_TRAIT)
  Print("} as const;");
}

void PrintDTypeCodes(const char* name, std::span<const DTypeCode> codes) {
  Joined list(", ");
  for (const auto& [number, dtype] : codes) list.Add(Format("{}: '{}'", number, dtype));
  Print("export const {}: Record<number, (typeof dtypeNames)[number]> = { {} };", name,
        list.text());
}

void PrintFileCodes() {
  PrintDTypeCodes("onnxDTypes", kOnnxDTypes);
  PrintDTypeCodes("tfliteDTypes", kTfliteDTypes);
  Joined list(", ");
  const char* const* reduce = kReduceNames;
  for (const char* name : kOnnxReductions) list.Add(Format("{}: '{}'", name, *reduce++));
  Print("export const onnxReductions: Record<string, string> = { {} };", list.text());
}

String TypeOf(Attr attr) {
  const AttrInfo& info = InfoOf(attr);
  if (IsList(attr)) return "readonly number[]";
  if (!info.choices.empty()) return Quoted(info.choices, " | ");
  return info.kind == AttrKind::kBoolean ? "boolean" : "number";
}

size_t OffsetInExchange(Attr attr) {
  const auto number = static_cast<size_t>(attr);
  return offsetof(Exchange, attrs) +
         (IsList(attr) ? offsetof(Attrs, lists) + (number - kScalarAttrCount) * sizeof(Dims)
                       : offsetof(Attrs, scalars) + number * sizeof(double));
}

void PrintAttrs() {
  Print("export type AttrKind = {};", Quoted(kAttrKindNames, " | "));
  Print("/** Checked values. They are private copies, so no caller can change them later. */");
  Print("export interface Attrs {");
  for (int number = 0; number < kAttrCount; ++number) {
    const auto attr = static_cast<Attr>(number);
    Print("  {}?: {} | undefined;", InfoOf(attr).name, TypeOf(attr));
  }
  Print("}\nexport const attrSchemas = {");
  for (int number = 0; number < kAttrCount; ++number) {
    const auto attr = static_cast<Attr>(number);
    const AttrInfo& info = InfoOf(attr);
    Print("  {}: { kind: '{}', bit: {}, offset: {}, choices: [{}] },", info.name,
          kAttrKindNames[static_cast<int>(info.kind)], number, OffsetInExchange(attr),
          Quoted(info.choices));
  }
  Print("} as const;");
}

String NamesIn(AttrSet attrs, bool with_internal) {
  Array<const char*> names;
  for (int number = 0; number < kAttrCount; ++number) {
    const AttrInfo& info = InfoOf(static_cast<Attr>(number));
    if ((attrs >> number & 1) != 0 && (with_internal || !info.is_internal))
      names.push_back(info.name);
  }
  return Quoted(names);
}

void PrintOp(const OpDef& op, int number) {
  Array<const char*> inputs, roles, optional_inputs, outputs;
  for (const Input& input : op.inputs) {
    inputs.push_back(input.name);
    roles.push_back(kRoleNames[static_cast<int>(input.role)]);
    if (input.arity == Arity::kOptional) optional_inputs.push_back(input.name);
  }
  for (const Output& output : op.outputs) outputs.push_back(output.name);
  Print("  {}: { name: '{}', number: {}, traits: {},", op.name, op.name, number, op.traits);
  Print("    inputs: [{}], roles: [{}], optionalInputs: [{}],", Quoted(inputs), Quoted(roles),
        Quoted(optional_inputs));
  Print("    outputs: [{}], required: [{}], options: [{}] },", Quoted(outputs),
        NamesIn(op.required, true), NamesIn(op.optional, false));
}

}  // namespace
}  // namespace strew

int main() try {
  using namespace strew;
  Print("// Generated from the C++ by bindings/schema/main.cc. Do not edit.");
  PrintLayouts();
  PrintEnums();
  PrintFileCodes();
  PrintAttrs();
  Print("export const opSchemas = {");
  for (int number = 0; const OpDef* op : AllOps()) PrintOp(*op, number++);
  Print("} as const;");
  return 0;
} catch (...) {
  return 1;
}
