// Counts what one call of each row asks of WebGPU. The dispatches are withheld, so that even a
// software adapter takes the full sizes; there are then no results to check, and no times.
import { loadLibrary } from '../contenders/index.js';
import { Source } from '../workloads/arrays.js';
import { countedRows } from '../workloads/sets.js';
import { countTraffic, resetTraffic, traffic } from './traffic.js';
import { Trial } from './trial.js';

export function selectCountedRows(options) {
  const pattern = new RegExp(options.filter ?? '', 'i');
  return countedRows(options).filter(({ group, name }) => pattern.test(`${group}: ${name}`));
}

async function countRow(library, { make, ...row }) {
  const job = { options: {}, data: {}, indices: {}, ...row, ...(await make(new Source())) };
  const [makeForm] = Object.values(library.formulations(job));
  const trial = new Trial(library, job, await makeForm());
  try {
    await trial.open();
    // The first call fills the caches of the rows that reuse their indices.
    await trial.time(1);
    await trial.time(1, resetTraffic);
    return { ...traffic };
  } finally {
    await trial.close();
  }
}

export async function countSuite(options, progress) {
  GPUComputePassEncoder.prototype.dispatchWorkgroups = () => {};
  countTraffic();
  const settings = { url: options.urls.dist, device: 'webgpu', threads: 1 };
  const library = await loadLibrary('strew', settings);
  const selected = selectCountedRows(options);
  const rows = [];
  for (const row of selected) {
    const { group, name } = row;
    await progress(`${rows.length + 1}/${selected.length} ${name}`);
    const strew = await countRow(library, row).then(
      (traffic) => ({ status: 'ok', traffic }),
      (error) => ({ status: 'failed', reason: error.message }),
    );
    rows.push({ group, name, results: { strew } });
  }
  return { rows };
}
