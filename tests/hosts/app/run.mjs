// Usage: run.mjs [init's options as JSON]
import process from 'node:process';
import * as strew from 'strew';
import * as io from 'strew/io';
import { job } from './job.js';

job(strew, io, JSON.parse(process.argv[2] ?? '{}')).then((r) => console.log(JSON.stringify(r)));
