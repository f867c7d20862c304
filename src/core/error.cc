#include "core/error.h"

#include "core/dtype.h"
#include "core/shape.h"

namespace strew {
namespace {

void AppendText(const char* more, Array<char>& text) {
  for (; *more != '\0'; ++more) text.push_back(*more);
}

void AppendUnsigned(uint64_t value, Array<char>& text) {
  if (value >= 10) AppendUnsigned(value / 10, text);
  text.push_back(static_cast<char>('0' + value % 10));
}

void AppendSigned(int64_t value, Array<char>& text) {
  if (value < 0) AppendText("-", text);
  const auto bits = static_cast<uint64_t>(value);
  AppendUnsigned(value < 0 ? 0 - bits : bits, text);
}

}  // namespace

Piece::Piece(DType dtype) : Piece(NameOf(dtype)) {}

void Piece::AppendTo(Array<char>& text) const {
  switch (kind_) {
    case Kind::kSigned:
      return AppendSigned(signed_, text);
    case Kind::kUnsigned:
      return AppendUnsigned(unsigned_, text);
    case Kind::kText:
      return AppendText(text_, text);
    case Kind::kDims:
      AppendText("[", text);
      for (int axis = 0; axis < dims_->rank(); ++axis) {
        if (axis > 0) AppendText(", ", text);
        if ((*dims_)[axis] == kUnknown) {
          AppendText("null", text);
        } else {
          AppendSigned((*dims_)[axis], text);
        }
      }
      return AppendText("]", text);
  }
}

void Joined::Add(const Piece& piece) {
  if (!text_.empty()) AppendText(separator_, text_);
  piece.AppendTo(text_);
}

String FormatPieces(const char* pattern, std::initializer_list<Piece> pieces) {
  Array<char> text;
  const Piece* next = pieces.begin();
  for (const char* at = pattern; *at != '\0'; ++at) {
    if (at[0] == '{' && at[1] == '}' && next != pieces.end()) {
      (next++)->AppendTo(text);
      ++at;
    } else {
      text.push_back(*at);
    }
  }
  return String::Of(text.data(), text.size());
}

void FailPieces(Code code, const char* pattern, std::initializer_list<Piece> pieces) {
  throw Error{code, FormatPieces(pattern, pieces)};
}

}  // namespace strew
