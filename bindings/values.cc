#include "values.h"

#include <emscripten/bind.h>

#include <string>

#include "exchange.h"

namespace strew::bindings {
namespace {

size_t LengthOf(const val& list) { return list["length"].as<size_t>(); }

}  // namespace

String StringOf(const val& text) {
  const val quoted = val::global("JSON").call<val>("stringify", text);
  // Embind copies a string through an allocation that it does not check. Allocating as much here
  // first throws if the heap is full: up to three bytes for each UTF-16 unit, and a header.
  void* volatile room = ::operator new(3 * LengthOf(quoted) + 16);
  ::operator delete(room);
  const auto escaped = quoted.as<std::string>();
  return String::Of(escaped.data() + 1, escaped.size() - 2);
}

Text TextOf(const String& text) { return WordOf(text.c_str()); }

String Quoted(const String& escaped) { return Format("\"{}\"", escaped); }

Json ListOf(const Joined& items) { return TextOf(Format("[{}]", items.text())); }

Text WordOf(const char* word) { return Text(val::u8string(word)); }

Array<String> StringsOf(const TextList& list) {
  Array<String> strings(LengthOf(list));
  for (size_t at = 0; at < strings.size(); ++at) strings[at] = StringOf(list[at]);
  return strings;
}

Array<Entry> EntriesOf(const EntryList& list) {
  Array<Entry> entries(LengthOf(list));
  for (size_t at = 0; at < entries.size(); ++at) {
    const val entry = list[at];
    const auto numbers = entry[2].as<Handle>();
    entries[at] = {StringOf(entry[0]), StringOf(entry[1]),
                   numbers != 0 ? FromHandle(numbers) : Tensor()};
  }
  return entries;
}

Dims DimsOf(const val& sizes) {
  Dims dims;
  for (size_t axis = 0, rank = LengthOf(sizes); axis < rank; ++axis) {
    const val size = sizes[axis];
    dims.Append(size.isNull() ? kUnknown : static_cast<int64_t>(size.as<double>()));
  }
  return dims;
}

EMSCRIPTEN_BINDINGS(values) {
  using emscripten::register_type;
  register_type<Text>("string");
  register_type<TextList>("readonly string[]");
  register_type<NumberList>("readonly number[]");
  register_type<Sizes>("readonly (number | null)[] | null");
  register_type<EntryList>("readonly (readonly [key: string, text: string, numbers: number])[]");
}

}  // namespace strew::bindings
