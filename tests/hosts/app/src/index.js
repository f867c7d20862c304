// The entry point for bundlers.
import * as strew from 'strew';
import * as io from 'strew/io';
import { job } from '../job.js';
import { options, outcome } from '../report.js';

outcome(job(strew, io, options)).then((result) => {
  globalThis.result = result;
});
