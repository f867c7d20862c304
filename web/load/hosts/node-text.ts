// Jest's jsdom environment hides these two globals, so the Node build refers to these exports
// instead.
import { builtin } from './node-builtin.js';

export const { TextDecoder, TextEncoder } =
  'TextDecoder' in globalThis && 'TextEncoder' in globalThis ? globalThis : builtin('node:util');
