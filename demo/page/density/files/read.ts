// Opens a file of points by what it holds, whatever it is called.
import { readArrays } from './arrays.js';
import { type OnProgress, readDelimited } from './delimited.js';
import type { Reading, Table } from './table.js';

/** Workers have this. Unlike `Blob.text()`, it heeds the byte-order mark of a UTF-16 file. */
declare const FileReaderSync: new () => { readAsText(blob: Blob): string };

const textOf = (blob: Blob): string => new FileReaderSync().readAsText(blob);

/** Without a `wanted` reading, it guesses one. */
export async function readTable(
  file: Blob,
  wanted: Reading | null,
  onProgress: OnProgress,
): Promise<Table> {
  const isBinary = textOf(file.slice(0, 1024)).includes('\0');
  if (isBinary) return readArrays(await file.arrayBuffer(), wanted);
  return readDelimited(textOf(file), wanted, onProgress);
}
