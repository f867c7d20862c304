import { realpathSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { type Device, init } from 'strew';
import { ToolError } from '../../../tools/commands.js';

const GPU_FLAG = '--webgpu';

/** Starts strew and runs `main` if the module at `url` is the program, and not merely imported. */
export async function runIfMain(
  url: string,
  main: (args: string[], device: Device) => unknown,
): Promise<void> {
  const [, script, ...words] = process.argv;
  if (!script || pathToFileURL(realpathSync(script)).href !== url) return;
  const args = words.filter((word) => word !== GPU_FLAG);
  // Node has no `navigator.gpu`; the webgpu package supplies one.
  const gpu = words.includes(GPU_FLAG) ? (await import('webgpu')).create([]) : undefined;
  await init({ threads: 'auto', gpu });
  try {
    await main(args, gpu ? 'webgpu' : 'wasm');
  } catch (error) {
    // A bad file, a failed download or a missing GPU has a clear message; anything else is a bug.
    if (!(error instanceof ToolError || (error instanceof Error && 'code' in error))) throw error;
    console.error(error.message);
    process.exitCode = 1;
  }
  // That package would keep Node running.
  if (gpu) process.exit();
}
