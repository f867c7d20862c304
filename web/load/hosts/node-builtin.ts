/** The build's last step names this `require`. Sooner, esbuild would hide it from other bundlers. */
declare const plainRequire: (name: string) => unknown;

const required = {
  'node:fs': () => plainRequire('node:fs') as typeof import('node:fs'),
  'node:os': () => plainRequire('node:os') as typeof import('node:os'),
  'node:path': () => plainRequire('node:path') as typeof import('node:path'),
  'node:util': () => plainRequire('node:util') as typeof import('node:util'),
  'node:worker_threads': () =>
    plainRequire('node:worker_threads') as typeof import('node:worker_threads'),
};

type Builtins = { [Name in keyof typeof required]: ReturnType<(typeof required)[Name]> };

/** One of Node's modules. An import would become `require`, which a bundle in ES format lacks. */
export function builtin<Name extends keyof Builtins>(name: Name): Builtins[Name] {
  return (process.getBuiltinModule?.(name) ?? required[name]()) as Builtins[Name];
}
