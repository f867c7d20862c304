// The one exception type of the library, and the formatting of its messages.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>

#include "core/array.h"
#include "core/string.h"

namespace strew {

class Dims;
enum class DType : int32_t;

enum class Code : int32_t { kShape = 1, kDType, kIndex, kArgument, kMemory, kGraph };
inline constexpr const char* kCodeNames[] = {"shape",    "dtype",  "index",
                                             "argument", "memory", "graph"};

// The message gives only the cause. The caller of the op knows the op's name or its label in a
// graph, and puts that in front.
struct Error {
  Code code;
  String message;
};

// A value to put in the place of a "{}" in a message. It only points to its value and has no
// destructor, so the many calls of Fail need no clean-up code.
class Piece {
 public:
  // NOLINTBEGIN(google-explicit-constructor): call sites pass plain values.
  template <std::signed_integral T>
  Piece(T value) : kind_(Kind::kSigned), signed_(value) {}
  template <std::unsigned_integral T>
  Piece(T value) : kind_(Kind::kUnsigned), unsigned_(value) {}
  Piece(const char* text) : kind_(Kind::kText), text_(text) {}
  Piece(const String& text) : Piece(text.c_str()) {}
  Piece(const Dims& dims) : kind_(Kind::kDims), dims_(&dims) {}
  Piece(DType dtype);
  // NOLINTEND(google-explicit-constructor)

  void AppendTo(Array<char>& text) const;

 private:
  enum class Kind : uint8_t { kSigned, kUnsigned, kText, kDims };
  Kind kind_;
  union {
    int64_t signed_;
    uint64_t unsigned_;
    const char* text_;
    const Dims* dims_;
  };
};

// Builds a string from values, with a separator between them.
class Joined {
 public:
  explicit Joined(const char* separator) : separator_(separator) {}
  void Add(const Piece& piece);
  String text() const { return String::Of(text_.data(), text_.size()); }

 private:
  const char* separator_;
  Array<char> text_;
};

String FormatPieces(const char* pattern, std::initializer_list<Piece> pieces);
[[noreturn]] void FailPieces(Code code, const char* pattern, std::initializer_list<Piece> pieces);

// Replaces each "{}" in `pattern` with the next of `values`. This and Fail are never inlined, so
// that calls with the same argument types share the code that makes the pieces.
template <class... Values>
[[gnu::noinline]] String Format(const char* pattern, const Values&... values) {
  return FormatPieces(pattern, {Piece(values)...});
}

// Throws an Error, whose message is formatted in the same way.
template <class... Values>
[[noreturn, gnu::noinline]] void Fail(Code code, const char* pattern, const Values&... values) {
  FailPieces(code, pattern, {Piece(values)...});
}

}  // namespace strew
