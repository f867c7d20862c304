// Every reader names the kinds of file that hold embeddings, but that strew does not read.
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, test } from '@jest/globals';
import { init } from 'strew';
import { readNpy, readNpz, readSafetensors } from 'strew/io';
import { loadOnnx } from 'strew/onnx';
import { loadTflite } from 'strew/tflite';
import { expectError } from '../support/expect.js';

beforeAll(() => init());

const binary = (start) => Buffer.concat([Buffer.from(start, 'latin1'), Buffer.alloc(300, 7)]);

describe.each([readNpy, readNpz, readSafetensors, loadOnnx, loadTflite])('%p', (read) => {
  test.each([
    ['a GGUF file', binary('GGUF\x03\0\0\0\x02\0\0\0\0\0\0\0')],
    ['a Parquet file', binary('PAR1\x15\x04\x15\x10')],
    ['an Arrow file', binary('ARROW1\0\0\xff\xff\xff\xff')],
    ['an HDF5 file', binary('\x89HDF\r\n\x1a\n')],
    ['an .ort model', binary('\x14\0\0\0ORTM')],
    ['a word2vec file', binary('3000000 300\n</s> ')],
    ['a word2vec file', Buffer.from('2 3\r\nà 0.1 -0.2 0.3\r\nde 0.4 0.5 0.6\r\n')],
    ['word vectors as text', Buffer.from('the 0.418 0.24968 -4.1242e-05 0.1217\n')],
    ['compressed with gzip', gzipSync('3000000 300\n')],
  ])('names %s', (kind, bytes) => expectError(() => read(bytes), 'format', `it is ${kind}`));
});
