import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { transformSync } from 'esbuild';
import { environmentForNpm } from '../../../tools/dependencies.js';
import { root } from '../../../tools/paths.js';

/** What app/job.js returns on every host. */
export const expected = (threads = 1) => ({
  simd: 'WASM',
  threads,
  webgpu: null,
  noGpu: 'gpuDevice: WebGPU is not available: the host gave no adapter',
  gathered: [30, 10],
  scattered: [0, 30, 0, 5],
  total: 20_000 * 64 * 2,
  badIndex: 'index',
  throughFile: [3],
  badFile: 'format',
});

/** A user's project outside the checkout, holding the files of app/. */
export class Project {
  folder = realpathSync(mkdtempSync(join(tmpdir(), 'strew-user-')));

  constructor() {
    cpSync(join(root, 'tests/hosts/app'), this.folder, { recursive: true });
    this.write('package.json', '{ "name": "user", "private": true, "type": "module" }');
    const job = readFileSync(this.path('job.js'), 'utf8');
    this.write('job.cjs', transformSync(job, { format: 'cjs' }).code);
  }

  path(name) {
    return join(this.folder, name);
  }

  write(name, content) {
    writeFileSync(this.path(name), content);
  }

  /** Resolves to the program's output. It must exit by itself, with status 0. */
  run(program, args, { env, timeout = 100_000 } = {}) {
    const options = { cwd: this.folder, env: { ...environmentForNpm(), ...env }, timeout };
    return new Promise((resolve, reject) => {
      execFile(program, args, options, (error, stdout, stderr) => {
        if (error) reject(new Error(`${error.message}\n${stdout}`));
        else resolve({ stdout, stderr });
      });
    });
  }

  /** The JSON that the program prints, with nothing on stderr. */
  async result(program, args, options) {
    const { stdout, stderr } = await this.run(program, args, options);
    expect(stderr).toBe('');
    return JSON.parse(stdout);
  }

  /** The value of the body of an async function, run as an ES module in a new Node process. */
  evaluate(body) {
    const source = `console.log(JSON.stringify(await (async () => { ${body} })()));`;
    return this.result(process.execPath, ['--input-type=module', '--eval', source]);
  }

  async installTarball() {
    const { stdout } = await this.run('npm', ['pack', root, '--ignore-scripts', '--json']);
    const [{ filename, files }] = JSON.parse(stdout);
    this.tarball = this.path(filename);
    this.packedFiles = files.map(({ path }) => path);
    await this.run('npm', ['install', '--offline', '--no-audit', this.tarball]);
  }

  remove() {
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** Gives the enclosing suite a project with the packed tarball installed, as `.project`. */
export function useProject() {
  const fixture = {};
  beforeAll(async () => {
    fixture.project = new Project();
    await fixture.project.installTarball();
  });
  afterAll(() => fixture.project?.remove());
  return fixture;
}
