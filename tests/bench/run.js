// `npm run bench`. Exits with 1 if a strew result is wrong or fails, and with 2 if it cannot run.
import { existsSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { resolve } from 'node:path';
import { sharedPath } from '../support/shared-path.js';
import { contendersFor } from './contenders/lineup.js';
import { selectRows } from './harness/suite.js';
import { runInNode } from './hosts/node.js';
import { parseOptions, USAGE } from './options.js';
import { installPeers, VERSIONS } from './peers.js';
import { analysed } from './report/ratios.js';
import { render } from './report/render.js';
import { MODELS } from './workloads/exports.js';

function progress(text) {
  process.stderr.write(process.stderr.isTTY ? `\r\x1b[K${text}` : text && `${text}\n`);
}

/** The models are outside data, which a checkout may lack. */
function allowingForModels(options) {
  if (!(options.all || options.models) || existsSync(sharedPath(MODELS))) return options;
  const absence = `${sharedPath(MODELS)} is absent (see STREW_SHARED)`;
  if (options.models) throw new Error(absence);
  console.error(`The models are left out, because ${absence}`);
  return { ...options, lacksModels: true };
}

async function measure(options) {
  const rows = selectRows(options).map(({ row }) => row);
  if (rows.length === 0) {
    throw new Error(`no row matches "${options.filter}"${options.all ? '' : '; --all has more'}`);
  }
  const inBrowser = options.browser || options.webgpu;
  const hasPeers = contendersFor(options).some(({ role }) => role === 'peer');
  if (inBrowser || hasPeers || rows.some(({ op, referee }) => op === 'onnx' || referee))
    installPeers();
  const run = inBrowser ? (await import('./hosts/chromium.js')).runInChromium : runInNode;
  const measured = await run(options, progress);
  progress('');
  return analysed({
    date: new Date().toISOString(),
    cpu: `${cpus()[0]?.model.trim() ?? 'an unknown CPU'} (${cpus().length} cores)`,
    options,
    ...measured,
    contenders: measured.contenders.map((one) => ({ ...one, version: VERSIONS[one.library] })),
  });
}

async function main(options) {
  if (options.help) return console.log(USAGE);
  const report = await measure(allowingForModels(options));
  console.log(render(report));
  if (options.json) {
    const path = resolve(process.env.INIT_CWD ?? '.', options.json);
    writeFileSync(path, `${JSON.stringify(report, null, 2)}\n`);
  }
  if (!report.passed) process.exitCode = 1;
}

try {
  await main(parseOptions(process.argv.slice(2)));
} catch (error) {
  console.error(`bench: ${error.message}`);
  process.exitCode = 2;
}
