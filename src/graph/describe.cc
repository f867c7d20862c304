#include "graph/describe.h"

#include <bit>

#include "graph/shape_ops.h"

namespace strew {
namespace {

class Json {
 public:
  template <class... Values>
  void Put(const char* pattern, const Values&... values) {
    PutPieces(pattern, {Piece(values)...});
  }
  // Every item is written with a comma after it, which the end of its list takes back.
  void Close(const char* end) {
    if (text_.back() == ',') text_.pop_back();
    text_ += end;
  }
  std::string Finish(const char* end) {
    Close(end);
    return std::move(text_);
  }

 private:
  void PutPieces(const char* pattern, std::initializer_list<Piece> pieces) {
    text_ += FormatPieces(pattern, pieces);
  }

  std::string text_;
};

const char* Truth(bool value) { return value ? "true" : "false"; }

Piece ShapeOrNull(const Value& value) {
  return value.has_rank ? Piece(value.tensor.shape) : "null";
}

// A bridge's temporaries have no names, so the nodes behind them stand in.
void PutSources(const Graph& graph, ValueId id, Json& json) {
  std::vector<ValueId> waiting(1, id);
  while (!waiting.empty()) {
    const ValueId next = waiting.back();
    waiting.pop_back();
    const Node& node = graph.node(next);
    if (next != id && !node.is_temporary) {
      json.Put(R"("{}",)", node.name);
    } else if (node.operation != kNone) {
      const std::vector<Operand>& operands = graph.operations()[node.operation].operands;
      for (size_t at = operands.size(); at-- > 0;) {
        if (operands[at].value != kNone) waiting.push_back(operands[at].value);
      }
    }
  }
}

void PutAttrs(const Attrs& attrs, Json& json) {
  for (int number = 0; number < kAttrCount; ++number) {
    const auto attr = static_cast<Attr>(number);
    if (!attrs.Has(attr)) continue;
    if (number < kScalarAttrCount) {
      json.Put(R"(["{}","{}"],)", InfoOf(attr).name, std::bit_cast<uint64_t>(attrs.Number(attr)));
    } else {
      json.Put(R"(["{}",{}],)", InfoOf(attr).name, attrs.List(attr));
    }
  }
}

}  // namespace

std::string DescribeNodes(const Graph& graph, ValueId first, ValueId last) {
  static constexpr const char* kKinds[] = {"input", "constant", "variable"};
  Json json;
  json.Put("[");
  for (ValueId id = first; id < last; ++id) {
    const Node& node = graph.node(id);
    if (node.is_temporary) continue;
    json.Put(R"({"name":"{}","kind":"{}","shape":{},"dtype":"{}","layout":"{}")", node.name,
             kKinds[static_cast<int>(node.kind)], ShapeOrNull(graph.value(id)),
             graph.value(id).tensor.dtype, node.layout);
    if (node.operation != kNone) {
      const Operation& operation = graph.operations()[node.operation];
      json.Put(R"(,"op":"{}","label":"{}","inputs":[)", operation.def->name, operation.label);
      PutSources(graph, id, json);
      json.Close("]");
    }
    json.Put("},");
  }
  return json.Finish("]");
}

std::string DescribeProgram(const Program& program) {
  Json json;
  json.Put(R"({"slots":[)");
  for (size_t at = 0; at < program.slots.size(); ++at) {
    const Tensor& tensor = program.values[at].tensor;
    json.Put(R"({"name":"{}","dtype":"{}","lastUse":{},"isConstant":{}},)", program.slots[at].name,
             tensor.dtype, program.slots[at].last_use, Truth(static_cast<bool>(tensor.storage)));
  }
  json.Close(R"(],"outputs":[)");
  for (const ValueId output : program.outputs) json.Put("{},", output);
  json.Close(R"(],"steps":[)");
  for (size_t at = 0; at < program.steps.size(); ++at) {
    const Step& step = program.steps[at];
    const Operation& operation = step.operation;
    json.Put(R"({"op":"{}","label":"{}","isView":{},"chain":{},"chainedInput":{},"outputs":[)",
             operation.def->name, operation.label, Truth(IsView(*operation.def)), step.chain,
             step.chained_input);
    for (const ValueId output : operation.outputs) {
      if (output != kNone) json.Put("{},", output);
    }
    json.Close(R"(],"inputs":[)");
    for (const Operand& operand : operation.operands) {
      if (operand.reading == Reading::kInput) json.Put("{},", operand.value);
    }
    json.Close(R"(],"attrSources":[)");
    for (const Operand& operand : operation.operands) {
      if (operand.reading > Reading::kShape) json.Put("{},", operand.value);
    }
    json.Close("]},");
  }
  return json.Finish("]}");
}

std::string DescribeFusions(const Program& program) {
  Json json;
  json.Put("[");
  for (const int32_t fusion : program.fusions) json.Put("{},", fusion);
  return json.Finish("]");
}

std::string DescribeForecast(const Program& program, Execution& execution) {
  Json json;
  json.Put(R"({"steps":[)");
  for (size_t at = 0; at < program.steps.size(); ++at) {
    const Forecast forecast = execution.Foresee(at);
    json.Put(R"({"fusion":{},"hasEagerForm":{})", static_cast<int>(forecast.fusion),
             Truth(forecast.has_eager_form));
    if (forecast.attrs != nullptr) {
      json.Put(R"(,"attrs":[)");
      PutAttrs(*forecast.attrs, json);
      json.Close("]");
    }
    json.Put("},");
  }
  json.Close(R"(],"shapes":[)");
  for (const Value& value : execution.values) json.Put("{},", value.tensor.shape);
  return json.Finish("]}");
}

}  // namespace strew
