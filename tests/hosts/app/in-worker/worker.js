import * as strew from 'strew';
import * as io from 'strew/io';
import { job } from '../job.js';
import { outcome } from '../report.js';

addEventListener('message', async ({ data }) => postMessage(await outcome(job(strew, io, data))));
