import * as strew from 'strew';
import * as io from 'strew/io';
import { job } from '../../../job.js';

export const runtime = 'nodejs';

export const POST = async () => Response.json(await job(strew, io));
