// The models that the part offers: samples, and the visitor's own.
import { download } from '../shared/assets.js';
import { copyOf } from '../shared/files.js';
import type { Stored, Wishes } from './feeds.js';
import type { ModelFiles } from './load.js';

export interface Model {
  label: string;
  about: string;
  /** How many rows its tables have, if that is known. */
  rows?: number;
  /** Its inputs as they were last shown. */
  wishes: Wishes;
  /** Every array that the visitor has given it, whether an input takes it or not. */
  arrays: Stored[];
  files(signal: AbortSignal): Promise<ModelFiles>;
}

/** `name` is that in demo/site/models.js. */
const sample = (name: string, label: string, about: string, wishes: Wishes = new Map()): Model => ({
  label,
  about,
  rows: 4096,
  wishes,
  arrays: [],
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

/** It keeps the inputs of `earlier`, which is the same model with other weights. */
export const ownModel = (file: File, weights: File[], earlier?: Model): Model => ({
  label: file.name,
  about: `${file.name} stays in your browser.`,
  wishes: earlier?.wishes ?? new Map(),
  arrays: earlier?.arrays ?? [],
  files: async () => ({
    model: await copyOf(file),
    weights: await Promise.all(weights.map(copyOf)),
  }),
});
