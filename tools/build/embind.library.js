// Replaces parts of Embind's JavaScript. Our bindings pass only numbers and booleans, so the
// converters for other types can go, and a call can skip the wrapper that looks its function up anew.
const unusedTypes = ['bigint', 'emval', 'memory_view', 'std_string', 'std_wstring'];

const replacements = {
  $getDynCaller__deps: ['$getWasmTableEntry'],
  $getDynCaller: (_signature, pointer) => getWasmTableEntry(pointer),
  // Only containers read values through pointers.
  $integerReadValueFromPointer: () => null,
  $floatReadValueFromPointer: () => null,
};
for (const type of unusedTypes) {
  replacements[`_embind_register_${type}__deps`] = [];
  // Emscripten wants as many parameters as the longest of them has.
  replacements[`_embind_register_${type}`] = (_a, _b, _c, _d, _e) => {};
}

if (!EMBIND_GEN_MODE) addToLibrary(replacements);
