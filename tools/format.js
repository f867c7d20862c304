// npm run format [-- files or folders]
import { main, run } from './commands.js';
import { installPackages, packageBin } from './dependencies.js';
import { cppFiles } from './sources.js';
import { clangTool } from './toolchain/clang-tools.js';

await main(async () => {
  const paths = process.argv.slice(2);
  await installPackages();
  const cpp = cppFiles(paths);
  if (cpp.length) run(await clangTool('clang-format'), ['-i', ...cpp]);
  run(packageBin('biome'), ['check', '--write', '--no-errors-on-unmatched', ...paths]);
});
