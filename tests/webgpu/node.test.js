import { describeIf } from '../support/browser.js';
import { gpu, NO_ADAPTER } from '../support/webgpu.js';
import * as hosted from './hosted.js';
import { defineSuite } from './suite.js';

describeIf(gpu, NO_ADAPTER)('WebGPU in Node', () => {
  beforeAll(() => {
    if (gpu === undefined) throw new Error(NO_ADAPTER);
    return hosted.start(gpu);
  });

  defineSuite((name, ...args) => hosted[name](...args), 0.4);
});
