// Prints the code with which each costly header is refused. Run it with a small heap.
import { init } from 'strew';
import { readSafetensors } from 'strew/io';
import { entry } from './files.js';

const HEADER_BYTES = 16e6;

/** Built outside the JavaScript heap. `item` is repeated, with a new number in place of its `#`. */
function fileOf(before, item, after) {
  const file = Buffer.alloc(8 + HEADER_BYTES, ' ');
  file.writeBigUInt64LE(BigInt(HEADER_BYTES));
  let at = 8 + file.write(before, 8);
  for (let i = 0; at < HEADER_BYTES - 200; i++) at += file.write(item.replace('#', i), at);
  file.write(after, at);
  return file;
}

await init();
const empty = (dtype) => JSON.stringify(entry(dtype, [0], 0, 0));
for (const parts of [
  ['{', '"k#":0,', '"x":0}'],
  ['{"__metadata__":{', '"k#":{},', '"":0},"x":0}'],
  ['{"x":{"shape":[', '[#],[],[],', '0]}}'],
  ['{', `"k#":${empty('U8')},`, `"x":${empty('F8')}}`],
]) {
  try {
    readSafetensors(fileOf(...parts));
  } catch (error) {
    console.log(error.code);
  }
}
