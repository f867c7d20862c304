// The ops that are also methods of a tensor; see ../methods.ts.
export { argmax } from './argmax.js';
export * from './arithmetic.js';
export { broadcastTo } from './broadcast-to.js';
export { cast } from './cast.js';
export { clip } from './clip.js';
export * from './comparisons.js';
export { cumsum } from './cumsum.js';
export { expandDims } from './expand-dims.js';
export * from './functions.js';
export { gather } from './gather.js';
export { matmul } from './matmul.js';
export { norm } from './norm.js';
export { normalize } from './normalize.js';
export * from './reductions.js';
export { reshape } from './reshape.js';
export { slice } from './slice.js';
export * from './softmax.js';
export { transpose } from './transpose.js';
