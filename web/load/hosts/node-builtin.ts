/**
 * The build's last step renames this to `require`. Under that name from the start, esbuild would
 * wrap it in a helper, and a user's bundler could no longer see which modules are required.
 */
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

/**
 * One of Node's own modules. An `import` of it would be built into a `require`, which does not
 * exist once a user has bundled strew as an ES module. `getBuiltinModule` works there, from Node
 * 20.16.
 */
export function builtin<Name extends keyof Builtins>(name: Name): Builtins[Name] {
  return (process.getBuiltinModule?.(name) ?? required[name]()) as Builtins[Name];
}
