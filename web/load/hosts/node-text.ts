// The Node build takes these in place of the globals, which Jest's jsdom environment hides.
import { builtin } from './node-builtin.js';

export const { TextDecoder, TextEncoder } =
  'TextDecoder' in globalThis && 'TextEncoder' in globalThis ? globalThis : builtin('node:util');
