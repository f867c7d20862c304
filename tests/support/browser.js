import { which } from '../../tools/commands.js';
import { describeIf } from './describe-if.js';

/** Chromium's path, from STREW_CHROMIUM or PATH; undefined where there is none. */
export const chromiumPath =
  process.env.STREW_CHROMIUM ??
  ['chromium', 'chromium-browser', 'google-chrome', 'chrome'].map(which).find(Boolean);

export const describeWithChromium = describeIf(
  chromiumPath,
  'put chromium on PATH, or set STREW_CHROMIUM',
);

const OFFLINE_FLAGS = [
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];
/**
 * A setting of Dawn's, with which it clears workgroup memory by a loop. SwiftShader's own way takes
 * up to a second to compile for each shader.
 */
export const QUICK_COMPILES =
  'disable-dawn-features=use_vulkan_zero_initialize_workgroup_memory_extension';
const SOFTWARE_WEBGPU_FLAGS = [
  `--${QUICK_COMPILES}`,
  '--enable-unsafe-webgpu',
  '--use-webgpu-adapter=swiftshader',
];

/** A Playwright browser. With `webgpu`, pages get SwiftShader's software adapter. */
export async function launchChromium({ webgpu = true, args = [] } = {}) {
  if (!chromiumPath) throw new Error('Chromium is not on PATH, and STREW_CHROMIUM is not set');
  const { chromium } = await import('playwright-core');
  return chromium.launch({
    executablePath: chromiumPath,
    args: [...OFFLINE_FLAGS, ...(webgpu ? SOFTWARE_WEBGPU_FLAGS : []), ...args],
  });
}
