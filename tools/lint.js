// npm run lint [-- files or folders]
import { join } from 'node:path';
import { buildWasm } from './build/wasm.js';
import { main, run } from './commands.js';
import { installPackages, packageBin } from './dependencies.js';
import { withLock } from './lock.js';
import { buildDir } from './paths.js';
import { cppFiles } from './sources.js';
import { clangTool } from './toolchain/clang-tools.js';

await main(async () => {
  const paths = process.argv.slice(2);
  await installPackages();
  run(packageBin('biome'), ['check', '--error-on-warnings', '--no-errors-on-unmatched', ...paths]);
  const cpp = cppFiles(paths);
  if (cpp.length) run(await clangTool('clang-format'), ['--dry-run', '--Werror', ...cpp]);
  // The types of the bindings come from the C++.
  await withLock(join(buildDir, 'build'), () => buildWasm(false));
  run(packageBin('tsc'), []);
});
