#include "support/graphs.h"

#include "bridges/bridge.h"
#include "support/checks.h"

namespace strew::test {
namespace {

// This also bounds the time that a drawn size can cost.
constexpr uint64_t kMostBytes = uint64_t{2} << 20;

}  // namespace

void AddAnyOps(Sketch& sketch, Choices& choose) {
  for (int left = choose.Between(1, 6); left > 0; --left) {
    if (choose.OneIn(3)) {
      sketch.AddChain();
      continue;
    }
    if (choose.OneIn(16)) {
      sketch.AddRegion();
      continue;
    }
    const OpDef& op = *AllOps()[choose.Below(AllOps().size())];
    Case drawn = DrawCase(op, choose, 24);
    if (choose.OneIn(4)) Damage(drawn, choose);
    sketch.AddCase(drawn);
  }
}

void AddAnyConversions(Sketch& sketch, Choices& choose) {
  for (int left = choose.Between(1, 4); left > 0; --left) {
    const Framework& framework = *AllFrameworks()[choose.Below(AllFrameworks().size())];
    sketch.AddConversion(framework.name,
                         framework.bridges[choose.Below(framework.bridges.size())].type);
  }
}

bool CheckDrawnGraph(Choices& choose, const std::function<void(Sketch&, Choices&)>& draw) {
  const LeakCheck leaks;
  const MemoryLimit limit(kMostBytes);
  bool has_run = false;
  {
    Sketch sketch(choose);
    try {
      // A leaf that is too large ends the drawing.
      ErrorOf([&] {
        draw(sketch, choose);
        has_run = CheckProgram(sketch);
      });
    } catch (const Violation& violation) {
      throw Violation(Format("{}, in {}", violation.what(), Listing(sketch.graph())));
    }
  }
  leaks.RequireNone();
  return has_run;
}

}  // namespace strew::test
