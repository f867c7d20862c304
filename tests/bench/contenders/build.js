// The build of strew that this worker measures. It is imported by its URL, so it can be any tree's.

export let strew;
export let optim;
/** Imports one of the build's entries, such as 'onnx'. */
export let importEntry;

/** `folder` is the URL of a dist folder. Call this before importing a module that uses `strew`. */
export async function useBuild(folder) {
  importEntry = (name) => import(folder + (globalThis.process ? `node/${name}.mjs` : `${name}.js`));
  strew = await importEntry('index');
  optim = await importEntry('optim');
}
