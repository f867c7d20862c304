// `npm run bench`. Exits with 1 if a strew result is wrong or fails, and with 2 if it cannot run.
import { existsSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { distDir } from '../../tools/paths.js';
import { ENGINES } from '../support/engines.js';
import { sharedPath } from '../support/shared-path.js';
import { contendersFor } from './contenders/lineup.js';
import { compileFusedLoops, FUSED_SOURCE } from './fused-loops.js';
import { selectCountedRows } from './harness/counts.js';
import { selectRows } from './harness/suite.js';
import { runInNode } from './hosts/node.js';
import { parseOptions, USAGE, userPath } from './options.js';
import { installPeers, VERSIONS } from './peers.js';
import { analysed } from './report/ratios.js';
import { render, renderCounts, renderOverview } from './report/render.js';
import { MODELS } from './workloads/exports.js';

function progress(text) {
  process.stderr.write(process.stderr.isTTY ? `\r\x1b[K${text}` : text && `${text}\n`);
}

const absence = (path) => `${path} is absent (see STREW_SHARED)`;
const rowsOf = (options) => selectRows(options).map(({ row }) => row);

/** The models are outside data, which a checkout may lack. */
function allowingForModels(options) {
  if (!(options.all || options.models) || existsSync(sharedPath(MODELS))) return options;
  if (options.models) throw new Error(absence(sharedPath(MODELS)));
  console.error(`The models are left out, because ${absence(sharedPath(MODELS))}`);
  return { ...options, lacksModels: true };
}

/** Installs and compiles what the run needs, and gives the options with the outcome. */
async function prepared(options) {
  const rows = rowsOf(options);
  if (rows.length === 0) {
    throw new Error(`no row matches "${options.filter}"${options.all ? '' : '; --all has more'}`);
  }
  const contenders = contendersFor(options, rows);
  if (contenders.every(({ role }) => role === 'copy')) {
    throw new Error(`none of ${options.only.join(', ')} runs these rows`);
  }
  const needsPackages =
    contenders.some(({ role }) => role === 'peer') ||
    rows.some(({ op, referee }) => op === 'onnx' || referee);
  if (needsPackages) installPeers();
  if (!contenders.some(({ id }) => id === 'fused')) return { ...options, needsPackages };
  if (existsSync(FUSED_SOURCE)) {
    return { ...options, needsPackages, fusedWasm: await compileFusedLoops() };
  }
  console.error(`The hand-fused loops are left out, because ${absence(FUSED_SOURCE)}`);
  return { ...options, needsPackages, lacksFused: true };
}

function installedHosts({ hosts }) {
  const absent = hosts.filter((host) => ENGINES[host]?.isInstalled === false);
  for (const { label, advice } of absent.map((host) => ENGINES[host])) {
    console.error(`${label} is left out, because it is not installed: ${advice}`);
  }
  if (absent.length < hosts.length) return hosts.filter((host) => !absent.includes(host));
  throw new Error('none of the browsers is installed; --hosts node needs none');
}

async function measure(host, options) {
  const onProgress = (text) => progress(`${host} ${text}`);
  const measured = await (host === 'node'
    ? runInNode(options, onProgress)
    : (await import('./hosts/browser.js')).runInBrowser(host, options, onProgress));
  progress('');
  // Another tree's build need not have this checkout's version.
  const versions = { ...VERSIONS, ...(options.dist !== distDir && { strew: undefined }) };
  return analysed({
    date: new Date().toISOString(),
    cpu: `${cpus()[0]?.model.trim() ?? 'an unknown CPU'} (${cpus().length} cores)`,
    options,
    ...measured,
    contenders: measured.contenders.map((one) => ({ ...one, version: versions[one.id] })),
  });
}

async function count(options) {
  if (selectCountedRows(options).length === 0)
    throw new Error(`no row matches "${options.filter}"`);
  const { runInBrowser } = await import('./hosts/browser.js');
  const report = { options, ...(await runInBrowser('chromium', options, progress)) };
  progress('');
  console.log(renderCounts(report));
  if (report.rows.some(({ results }) => results.strew.status !== 'ok')) process.exitCode = 1;
  return report;
}

function save(reports, { json }) {
  if (json) writeFileSync(userPath(json), `${JSON.stringify(reports, null, 2)}\n`);
}

async function race(options) {
  const reports = [];
  for (const host of installedHosts(options)) {
    const onHost = { ...options, browser: host === 'chromium' };
    reports.push(await measure(host, await prepared(onHost)));
    console.log(`${render(reports.at(-1))}\n`);
    save(reports, options);
  }
  if (reports.length > 1) console.log(renderOverview(reports));
  if (!reports.every(({ passed }) => passed)) process.exitCode = 1;
  return reports;
}

async function main(options) {
  if (options.help) return console.log(USAGE);
  if (!options.webgpu) return race(options);
  // Some rows are only counted, so a filter may leave none to race.
  const reports = options.counts || rowsOf(options).length === 0 ? [] : await race(options);
  save([...reports, await count({ ...options, counts: true })], options);
}

try {
  await main(allowingForModels(parseOptions(process.argv.slice(2))));
} catch (error) {
  console.error(`bench: ${error.message}`);
  process.exitCode = 2;
}
