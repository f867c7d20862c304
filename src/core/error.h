// The one exception type of the library, and the formatting of its messages.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace strew {

class Dims;
enum class DType : int32_t;

enum class Code : int32_t { kShape = 1, kDType, kIndex, kArgument, kMemory, kGraph };
inline constexpr const char* kCodeNames[] = {"shape",    "dtype",  "index",
                                             "argument", "memory", "graph"};

// The message gives the cause alone: whoever called the op knows its name or label, and adds it.
struct Error {
  Code code;
  std::string message;
};

// A value for a "{}" in a message. It owns nothing, so a check costs its caller no clean-up code.
class Piece {
 public:
  // NOLINTBEGIN(google-explicit-constructor): call sites pass plain values.
  template <std::signed_integral T>
  Piece(T value) : kind_(Kind::kSigned), signed_(value) {}
  template <std::unsigned_integral T>
  Piece(T value) : kind_(Kind::kUnsigned), unsigned_(value) {}
  Piece(const char* text) : kind_(Kind::kText), text_(text) {}
  Piece(const std::string& text) : kind_(Kind::kString), string_(&text) {}
  Piece(const Dims& dims) : kind_(Kind::kDims), dims_(&dims) {}
  Piece(DType dtype);
  // NOLINTEND(google-explicit-constructor)

  void AppendTo(std::string& text) const;

 private:
  enum class Kind : uint8_t { kSigned, kUnsigned, kText, kString, kDims };
  Kind kind_;
  union {
    int64_t signed_;
    uint64_t unsigned_;
    const char* text_;
    const std::string* string_;
    const Dims* dims_;
  };
};

std::string FormatPieces(const char* pattern, std::initializer_list<Piece> pieces);
[[noreturn]] void FailPieces(Code code, const char* pattern, std::initializer_list<Piece> pieces);

template <class... Values>
std::string Format(const char* pattern, const Values&... values) {
  return FormatPieces(pattern, {Piece(values)...});
}

template <class... Values>
[[noreturn]] void Fail(Code code, const char* pattern, const Values&... values) {
  FailPieces(code, pattern, {Piece(values)...});
}

}  // namespace strew
