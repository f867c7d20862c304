import { job } from '../job.js';
import * as strew from '../node_modules/strew/dist/index.js';
import * as io from '../node_modules/strew/dist/io.js';
import { options, outcome } from '../report.js';

export const run = () => outcome(job(strew, io, options));
