#include "bridges/bridge.h"

#include "bridges/conversion.h"

namespace strew {

// Each is defined in its framework's file.
extern const Framework kLibnd4j;
extern const Framework kOnnx;
extern const Framework kOnnxMath;
extern const Framework kOnnxQuantised;
extern const Framework kOnnxSelection;
extern const Framework kPaddle;
extern const Framework kTflite;

namespace {

constexpr const Framework* kFrameworks[] = {&kLibnd4j,       &kOnnx,   &kOnnxMath, &kOnnxQuantised,
                                            &kOnnxSelection, &kPaddle, &kTflite};

void RunBridge(Graph& graph, const OpDesc& desc, const String& label) {
  for (const Framework* framework : kFrameworks) {
    for (const Bridge& bridge : framework->bridges) {
      if (desc.framework != framework->name || desc.type != bridge.type) continue;
      Conversion conversion(graph, desc, bridge.op, label);
      bridge.convert(conversion);
      return conversion.RequireAllUsed(framework->bookkeeping);
    }
  }
  Fail(Code::kGraph, "it has no bridge; bridges() lists them, and registerBridge adds one");
}

}  // namespace

std::span<const Framework* const> AllFrameworks() { return kFrameworks; }

void Convert(Graph& graph, const OpDesc& desc) {
  const String label = desc.outputs.empty() ? "convert" : graph.NextLabel(desc.outputs[0].text);
  Graph::Transaction transaction(graph);
  try {
    RunBridge(graph, desc, label);
  } catch (const Error& error) {
    // An error from one of the added ops has the label already.
    if (std::string_view(error.message).starts_with(label)) throw;
    Fail(error.code, "{}: {} {}: {}", label, desc.framework, desc.type, error.message);
  }
  transaction.Commit();
}

}  // namespace strew
