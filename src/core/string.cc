#include "core/string.h"

#include <cstring>

namespace strew {

String String::Of(const char* text, size_t length) {
  String string;
  if (length == 0) return string;
  auto* const letters = static_cast<char*>(string.letters_.Reserve<char>(length + 1));
  std::memcpy(letters, text, length);
  letters[length] = '\0';
  return string;
}

String String::Of(const char* text) { return Of(text, std::strlen(text)); }

const char* String::TextOf(const void* letters) noexcept {
  return letters != nullptr ? static_cast<const char*>(letters) : "";
}

bool String::AreEqual(const void* letters, const char* other) noexcept {
  return std::strcmp(TextOf(letters), other) == 0;
}

}  // namespace strew
