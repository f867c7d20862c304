// Runs the job where `?in=` says.
import { runIn } from './places.js';

const query = new URLSearchParams(location.search);
const globalsBefore = new Set(Reflect.ownKeys(globalThis));
const result = await runIn(query.get('in') ?? 'page');
globalThis.newGlobals = Reflect.ownKeys(globalThis).filter((key) => !globalsBefore.has(key));
globalThis.result = result;
