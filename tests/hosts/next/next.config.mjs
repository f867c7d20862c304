import { dirname } from 'node:path';

// strew is installed in the folder above.
export default { turbopack: { root: dirname(import.meta.dirname) }, experimental: { cpus: 1 } };
