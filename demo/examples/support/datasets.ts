import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const FOLDER = join(dirname(createRequire(import.meta.url).resolve('vega-datasets')), '../data');

/** The bytes of a file from the vega-datasets package. */
export const readDataset = (name: string): Buffer => readFileSync(join(FOLDER, name));
