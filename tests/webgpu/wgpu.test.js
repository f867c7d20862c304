// A second implementation: wgpu, as Deno has it, on Mesa's software driver.

import { spawn } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { root } from '../../tools/paths.js';
import { condaCanProvide, condaPrefix } from '../../tools/toolchain/conda.js';
import { DENO } from '../../tools/toolchain/versions.js';
import { describeIf } from '../support/describe-if.js';
import { defineSuite, TIMEOUT } from './suite.js';

const PACKAGES = [`deno=${DENO}`];
const DRIVERS = '/usr/share/vulkan/icd.d';
const lavapipe = existsSync(DRIVERS) && readdirSync(DRIVERS).find((name) => /^lvp_/.test(name));

describeIf(
  lavapipe && condaCanProvide(PACKAGES),
  "it needs lavapipe (Debian's mesa-vulkan-drivers), and micromamba to get Deno",
)('WebGPU on wgpu', () => {
  let deno;
  let replies;
  let complaints = '';

  async function call(...request) {
    deno.stdin.write(`${JSON.stringify(request)}\n`);
    const { value: line, done } = await replies.next();
    if (done) throw new Error(`Deno has ended: ${complaints}`);
    const { value, error } = JSON.parse(line);
    if (error !== undefined) throw new Error(error);
    return value;
  }

  beforeAll(async () => {
    const script = join(root, 'tests/webgpu/deno-host.js');
    deno = spawn(
      join(await condaPrefix(PACKAGES), 'bin/deno'),
      ['run', '-ER', '--no-lock', script],
      {
        env: {
          XDG_RUNTIME_DIR: tmpdir(),
          ...process.env,
          DENO_NO_UPDATE_CHECK: '1',
          DENO_WEBGPU_BACKEND: 'vulkan',
          VK_ICD_FILENAMES: join(DRIVERS, lavapipe),
        },
      },
    );
    deno.stdin.on('error', () => {});
    deno.stderr.on('data', (text) => {
      complaints += text;
    });
    replies = createInterface({ input: deno.stdout })[Symbol.asyncIterator]();
    await call('start');
  }, TIMEOUT);

  afterAll(() => deno?.kill());

  // Deno polls for each readback every 10 ms.
  defineSuite(call, 0.03, 8);
});
