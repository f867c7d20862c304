#include "graph_message.h"

#include <emscripten/bind.h>

#include <algorithm>
#include <utility>

#include "exchange.h"

namespace strew::bindings {
namespace {

// The message on its way in, or the reply on its way out.
std::string mail;

void ReadLine(const char*& at, std::string& line) {
  while (*at != '\n') line += *at++;
  ++at;
}

int OpenMessage(uintptr_t bytes) {
  return Guard([&] {
    Reply(std::string(bytes, '\0'));
    PublishHandle(mail.data());
  });
}

}  // namespace

// An entry is three lines: a tensor's handle or 0, the key, the text. A ";" ends a list.
Message::Message() : entries_(new Entry[std::ranges::count(mail, '\n') / 3]) {
  size_t count = 0;
  size_t* list_end = starts_;
  for (const char* at = mail.c_str(); *at != '\0';) {
    if (*at == ';') {
      *++list_end = count;
      ++at;
      continue;
    }
    uintptr_t handle = 0;
    for (; *at != '\n'; ++at) handle = 10 * handle + (*at - '0');
    Entry& entry = entries_[count++];
    ReadLine(++at, entry.key);
    ReadLine(at, entry.text);
    if (handle != 0) entry.numbers = FromHandle(handle);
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
