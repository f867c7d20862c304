// The JavaScript values that cold calls take and give, each with a TypeScript type of its own.
// Embind's conversions of strings and vectors do not survive a full heap, so these are `val`s.
#pragma once

#include <emscripten/val.h>

#include <utility>

#include "core/array.h"
#include "core/string.h"
#include "graph/add_op.h"

namespace strew::bindings {

using emscripten::val;

// A `val` that `register_type` can give a name to.
template <class Tag>
struct Typed : val {
  Typed() = default;
  explicit Typed(val value) : val(std::move(value)) {}
};

using Text = Typed<struct TextTag>;
// Descriptions, as the text of a JSON list.
using Json = Text;
using TextList = Typed<struct TextListTag>;
using NumberList = Typed<struct NumberListTag>;
// Sizes, of which unknown ones are null; null itself where the rank is open.
using Sizes = Typed<struct SizesTag>;
// Each is [key, text, the handle of its numbers or 0].
using EntryList = Typed<struct EntryListTag>;

// C++ keeps a caller's text in its JSON spelling, so that any string survives, and shows as one
// line in a message.
String StringOf(const val& text);
Text TextOf(const String& text);
Text WordOf(const char* word);
String Quoted(const String& spelled);
Json ListOf(const Joined& items);

Array<String> StringsOf(const TextList& list);
Array<Entry> EntriesOf(const EntryList& list);
Dims DimsOf(const val& sizes);

}  // namespace strew::bindings
