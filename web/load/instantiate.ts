import type { MainModule } from '#glue';
import { initError } from './failure.js';
import type { Glue } from './host.js';

/** Runs Emscripten's glue on a compiled module. `settings` become members of its `Module`. */
export function instantiate(
  glue: Glue,
  module: WebAssembly.Module,
  settings?: object,
): Promise<MainModule> {
  return new Promise((resolve, reject) => {
    const fail = (cause: unknown) =>
      reject(
        initError(
          'the WebAssembly module did not start',
          'It must come from the same release of strew as the JavaScript',
          cause,
        ),
      );
    // Emscripten gives this hook no way to report a failure, and its own promise would never
    // settle. So the hook rejects ours.
    const instantiateWasm = (
      imports: WebAssembly.Imports,
      done: (instance: WebAssembly.Instance, module: WebAssembly.Module) => void,
    ) => {
      WebAssembly.instantiate(module, imports)
        .then((instance) => done(instance, module))
        .catch(fail);
    };
    glue({ ...settings, instantiateWasm }).then(resolve, fail);
  });
}
