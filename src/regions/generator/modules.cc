#include "regions/generator/modules.h"

#include <atomic>

namespace strew::generator {
namespace {

// Past this many modules in use, further regions are interpreted. Evicting one that is in use could
// make a long program compile again on every run.
constexpr size_t kMostModules = 256;
// This many unused modules stay, since a program that meets new shapes soon asks for them again.
constexpr size_t kMostUnusedModules = 32;

struct Slot {
  Array<uint8_t> code;
  uint32_t serial = 0;
  size_t users = 0;
};

Host host = nullptr;
std::atomic<bool> has_refused = false;
Array<Slot> slots;
uint32_t last_serial = 0;

}  // namespace

void SetHost(Host given) { host = given; }

bool CanCompile() { return host != nullptr && !has_refused; }

Module::Module(Array<uint8_t> code) {
  size_t unused = 0;
  size_t oldest_unused = kNoSlot;
  for (size_t at = 0; at < slots.size() && slot_ == kNoSlot; ++at) {
    if (slots[at].code == code) slot_ = at;
    if (slots[at].users > 0) continue;
    if (unused++ == 0 || slots[at].serial < slots[oldest_unused].serial) oldest_unused = at;
  }
  if (slot_ == kNoSlot) {
    const bool grows = unused < kMostUnusedModules && slots.size() < kMostModules;
    if (!grows && unused == 0) return;
    if (grows) slots.emplace_back();
    slot_ = grows ? slots.size() - 1 : oldest_unused;
    slots[slot_] = {std::move(code), ++last_serial};
  }
  ++slots[slot_].users;
}

Module::~Module() {
  if (slot_ != kNoSlot) --slots[slot_].users;
}

Outcome Module::Run(uint8_t* const* addresses, const uint32_t* arguments, size_t rows) const {
  if (has_refused) return Outcome::kRefused;
  const Slot& slot = slots[slot_];
  const Outcome outcome =
      host(slot_, slot.serial, slot.code.data(), slot.code.size(), addresses, arguments, rows);
  if (outcome == Outcome::kRefused) has_refused = true;
  return outcome;
}

}  // namespace strew::generator
