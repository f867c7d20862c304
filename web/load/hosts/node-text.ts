// The Node build takes these in place of the globals, which Jest's jsdom environment hides.
export { TextDecoder, TextEncoder } from 'node:util';
