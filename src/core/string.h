#pragma once

#include <concepts>
#include <cstddef>
#include <string_view>
#include <type_traits>

#include "core/items.h"

namespace strew {

// An immutable string. Copies share their characters, so copying never allocates or fails. The text
// cannot contain NUL.
class [[clang::trivial_abi]] String {
 public:
  String() = default;
  // NOLINTBEGIN(google-explicit-constructor): it stands in for any other text.
  String(const char* text) : String(Of(text)) {}
  template <std::convertible_to<std::string_view> Text>
    requires std::is_class_v<Text> && (!std::is_same_v<Text, String>)
  String(const Text& text) : String(Of(text.data(), text.size())) {}
  operator std::string_view() const { return c_str(); }
  // NOLINTEND(google-explicit-constructor)

  [[gnu::noinline]] static String Of(const char* text, size_t length);

  const char* c_str() const { return TextOf(letters_.begin()); }
  bool empty() const { return letters_.begin() == nullptr; }
  bool operator==(const char* other) const { return AreEqual(letters_.begin(), other); }
  bool operator==(const String& other) const { return *this == other.c_str(); }

 private:
  [[gnu::noinline]] static String Of(const char* text);
  [[gnu::noinline]] static const char* TextOf(const void* letters) noexcept;
  [[gnu::noinline]] static bool AreEqual(const void* letters, const char* other) noexcept;

  Items letters_;  // NUL-terminated, or null for the empty string.
};

}  // namespace strew
