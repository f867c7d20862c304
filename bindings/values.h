// The JavaScript values that Embind calls take and return, each with a TypeScript type of its own.
// Embind's own conversions of strings and vectors do not check their allocations, and would crash
// on a full heap. So these are plain `val`s, which the functions below convert.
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
// A JSON list as text, which is how descriptions of nodes, steps and bridges are returned.
using Json = Text;
using TextList = Typed<struct TextListTag>;
using NumberList = Typed<struct NumberListTag>;
// A shape. An unknown size is null, and the whole shape is null if even the rank is unknown.
using Sizes = Typed<struct SizesTag>;
// Named inputs or attributes. Each is [key, text, the handle of a tensor of its numbers or 0].
using EntryList = Typed<struct EntryListTag>;

// C++ keeps a caller's text escaped as in JSON, without the quotes. That way any string survives
// the trip, even one that is not valid Unicode, and takes one line in an error message.
String StringOf(const val& text);
Text TextOf(const String& text);
Text WordOf(const char* word);
// Puts the quotes back on text from StringOf, which makes it a JSON string.
String Quoted(const String& escaped);
Json ListOf(const Joined& items);

Array<String> StringsOf(const TextList& list);
Array<Entry> EntriesOf(const EntryList& list);
Dims DimsOf(const val& sizes);

}  // namespace strew::bindings
