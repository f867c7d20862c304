// The models that the part offers: samples, and the visitor's own.
import { download } from '../shared/assets.js';
import { copyOf } from '../shared/files.js';
import type { Wishes } from './feeds.js';
import type { ModelFiles } from './load.js';

export interface Model {
  label: string;
  about: string;
  /** How many rows its tables have, if that is known. */
  rows?: number;
  /** Its inputs as they were last shown. */
  wishes: Wishes;
  files(signal: AbortSignal): Promise<ModelFiles>;
}

/** `name` is that in demo/site/models.js. */
const sample = (name: string, label: string, about: string, wishes: Wishes = new Map()): Model => ({
  label,
  about,
  rows: 4096,
  wishes,
  files: async (signal) => ({
    model: await download(`${name}.onnx`, 'the model', signal),
    weights: [],
  }),
});

export const SAMPLES = [
  sample(
    'message-passing',
    'Message passing',
    'A graph network’s layer. Fused, the message on each edge is never stored.',
  ),
  sample(
    'text-classifier',
    'Classifier',
    'A bag of words. The lookup and the mean become one embeddingBag. Its input may be of any size.',
    new Map([['tokens', { shape: [1024, 128] }]]),
  ),
  sample(
    'recommender',
    'Recommender',
    'The rated history becomes one embeddingBag. The offer’s lookup and its score become one pass.',
  ),
];

export const ownModel = (file: File, weights: File[]): Model => ({
  label: file.name,
  about: `${file.name} stays in your browser.`,
  wishes: new Map(),
  files: async () => ({
    model: await copyOf(file),
    weights: await Promise.all(weights.map(copyOf)),
  }),
});
