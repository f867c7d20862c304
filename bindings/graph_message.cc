#include "graph_message.h"

#include <emscripten/bind.h>

#include <utility>

#include "exchange.h"

namespace strew::bindings {
namespace {

// The message on its way in, or the reply on its way out.
std::string mail;

std::string ReadLine(const char*& at) {
  const char* start = at;
  while (*at != '\n') ++at;
  return {start, static_cast<size_t>(at++ - start)};
}

int OpenMessage(uintptr_t bytes) {
  return Guard([&] {
    Reply(std::string(bytes, '\0'));
    PublishHandle(mail.data());
  });
}

}  // namespace

// An entry is three lines: a tensor's handle or 0, the key, the text. A line ";" ends a list.
Message::Message() : starts_(1, 0) {
  for (const char* at = mail.c_str(); *at != '\0';) {
    if (*at == ';') {
      ReadLine(at);
      const auto end = static_cast<int32_t>(entries_.size());
      starts_.push_back(end);
      continue;
    }
    uintptr_t handle = 0;
    for (const char digit : ReadLine(at)) handle = 10 * handle + (digit - '0');
    entries_.push_back({ReadLine(at), ReadLine(at), handle != 0 ? FromHandle(handle) : Tensor()});
  }
}

void Reply(std::string text) { mail.swap(text); }

void PublishHandle(const void* pointer) {
  exchange.outputs[0] = static_cast<Tensor*>(const_cast<void*>(pointer));
}

EMSCRIPTEN_BINDINGS(graph_message) {
  emscripten::function("openMessage", OpenMessage);
  emscripten::function("replyAddress", +[] { return reinterpret_cast<uintptr_t>(mail.c_str()); });
}

}  // namespace strew::bindings
