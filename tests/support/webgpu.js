// WebGPU in Node: Dawn (npm `webgpu`) on the SwiftShader driver that comes with Chromium.

import { existsSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { runInThisContext } from 'node:vm';
import { root } from '../../tools/paths.js';
import { chromiumPath, QUICK_COMPILES } from './browser.js';

const DRIVER = 'vk_swiftshader_icd.json';
const LOADER = 'libvulkan.so.1';

function findChromiumFolder() {
  const folders = ['/usr/lib/chromium', '/usr/lib/chromium-browser', '/opt/google/chrome'];
  if (existsSync(chromiumPath ?? '')) folders.unshift(dirname(realpathSync(chromiumPath)));
  return folders.find((folder) => existsSync(join(folder, DRIVER)));
}

function useSwiftShader() {
  // Jest gives tests a copy of `process.env`, which the Vulkan loader would not see.
  const { env } = runInThisContext('process');
  const chromium = findChromiumFolder();
  if (chromium === undefined) return;
  env.VK_ICD_FILENAMES ??= join(chromium, DRIVER);
  // Few machines without a GPU have a Vulkan loader. Dawn looks for one beside itself first.
  const dawn = join(root, 'node_modules/webgpu/dist', `${process.platform}-${process.arch}`);
  try {
    symlinkSync(join(chromium, LOADER), join(dawn, LOADER));
  } catch {
    // It is there already, or else the system's loader will have to do.
  }
}

async function createGpu() {
  useSwiftShader();
  try {
    const gpu = (await import('webgpu')).create([QUICK_COMPILES]);
    return (await gpu.requestAdapter()) ? gpu : undefined;
  } catch {
    return undefined;
  }
}

/** What to pass as `init({ gpu })`; undefined where Node can get no adapter. */
export const gpu = await createGpu();

/** For `describeIf(gpu, NO_ADAPTER)`. */
export const NO_ADAPTER = 'Node has no WebGPU adapter; install Chromium, or set VK_ICD_FILENAMES';
