// How names, and other things of no fixed size, cross between JavaScript and graphs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "graph/add_op.h"

namespace strew::bindings {

// The entries that web/graph/message.ts has written, in the order given.
class Message {
 public:
  Message();

  // The `number`th list of entries.
  std::span<const Entry> operator[](size_t number) const {
    return {entries_.get() + starts_[number], entries_.get() + starts_[number + 1]};
  }

 private:
  static constexpr int kMostLists = 4;

  std::unique_ptr<Entry[]> entries_;
  size_t starts_[kMostLists + 1] = {};
};

// Leaves `text` for `replyAddress`.
void Reply(std::string text);

// Hands JavaScript something other than a tensor, through the first output of the exchange block.
void PublishHandle(const void* pointer);

}  // namespace strew::bindings
