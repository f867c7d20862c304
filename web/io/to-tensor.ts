export { toTensor } from '../runtime/convert.js';
