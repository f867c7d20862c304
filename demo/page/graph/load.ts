// Reads a model from a visitor's files, and words its faults for a visitor.
import { loadOnnx, type ModelGraph } from 'strew/onnx';
import { loadTflite } from 'strew/tflite';
import { faultOf } from '../shared/format.js';
import { badWeights, missingWeights } from './missing-weights.js';

export interface ModelFiles {
  model: Blob;
  /** Files that may hold its weights. */
  weights: File[];
}

/** A sample has no name, and is ONNX. */
const hasEnding = (model: Blob, ending: string): boolean =>
  (model instanceof File ? model.name.toLowerCase() : '.onnx').endsWith(ending);

/** A model names its other files by their paths, but a dropped file has only the last part. */
async function withWeights(bytes: ArrayBuffer, paths: string[], files: File[]) {
  const names = paths.map((path) => path.replace(/.*[\\/]/, ''));
  const missing = names.filter((name) => !files.some((file) => file.name === name));
  if (missing.length > 0) {
    const latest = files.at(-1)?.name;
    throw missingWeights(missing, latest && !names.includes(latest) ? latest : undefined);
  }
  const externalData = new Map<string, ArrayBuffer>();
  for (const [at, path] of paths.entries()) {
    const file = files.findLast(({ name }) => name === names[at]) as File;
    externalData.set(path, await file.arrayBuffer());
  }
  try {
    return loadOnnx(bytes, { externalData });
  } catch (error) {
    const fault = faultOf(error);
    throw names.some((name) => fault.includes(name)) ? badWeights(fault) : error;
  }
}

async function load({ model, weights }: ModelFiles): Promise<ModelGraph> {
  const bytes = await model.arrayBuffer();
  const isTflite = new TextDecoder().decode(bytes.slice(4, 8)) === 'TFL3';
  if (isTflite || hasEnding(model, '.tflite')) return loadTflite(bytes);
  try {
    return loadOnnx(bytes);
  } catch (error) {
    // The error lists the files that the model needs.
    const paths = Array.from(faultOf(error).matchAll(/[{,] '(.+?)': bytes/g), ([, path]) => path);
    if (paths.length === 0) throw error;
    return withWeights(bytes, paths, weights);
  }
}

export function loadModel(files: ModelFiles): Promise<ModelGraph> {
  return load(files).catch((error: unknown) => {
    const fault = faultOf(error);
    if (fault.startsWith('the file is damaged or not ONNX') && !hasEnding(files.model, '.onnx')) {
      const wanted = 'This part opens .onnx and .tflite files, and takes inputs as .npy or .npz.';
      throw new Error(`this is not a model that strew reads. ${wanted}`);
    }
    const lacking = fault.match(/^these ops have no bridge: (.*); registerBridge/s)?.[1];
    if (lacking === undefined) throw new Error(fault);
    const scope = 'It runs embedding models, recommenders and graph networks.';
    throw new Error(`it needs ops that strew does not have: ${lacking}. ${scope}`);
  });
}
