#include "core/error.h"

#include "core/dtype.h"
#include "core/shape.h"

namespace strew {
namespace {

void AppendUnsigned(uint64_t value, std::string& text) {
  if (value >= 10) AppendUnsigned(value / 10, text);
  text += static_cast<char>('0' + value % 10);
}

void AppendSigned(int64_t value, std::string& text) {
  if (value < 0) text += '-';
  const auto bits = static_cast<uint64_t>(value);
  AppendUnsigned(value < 0 ? 0 - bits : bits, text);
}

}  // namespace

Piece::Piece(DType dtype) : Piece(NameOf(dtype)) {}

void Piece::AppendTo(std::string& text) const {
  switch (kind_) {
    case Kind::kSigned:
      return AppendSigned(signed_, text);
    case Kind::kUnsigned:
      return AppendUnsigned(unsigned_, text);
    case Kind::kText:
      text += text_;
      return;
    case Kind::kString:
      text += *string_;
      return;
    case Kind::kDims:
      text += '[';
      for (int axis = 0; axis < dims_->rank(); ++axis) {
        if (axis > 0) text += ", ";
        if ((*dims_)[axis] == kUnknown) {
          text += "null";
        } else {
          AppendSigned((*dims_)[axis], text);
        }
      }
      text += ']';
      return;
  }
}

std::string FormatPieces(const char* pattern, std::initializer_list<Piece> pieces) {
  std::string text;
  const Piece* next = pieces.begin();
  for (const char* at = pattern; *at != '\0'; ++at) {
    if (at[0] == '{' && at[1] == '}' && next != pieces.end()) {
      (next++)->AppendTo(text);
      ++at;
    } else {
      text += *at;
    }
  }
  return text;
}

void FailPieces(Code code, const char* pattern, std::initializer_list<Piece> pieces) {
  throw Error{code, FormatPieces(pattern, pieces)};
}

}  // namespace strew
