// An index tensor's row numbers and their grouping, kept on the device while the tensor lasts.
import { StrewError } from '../errors.js';
import { positionIn } from '../runtime/flatten.js';
import { tensorBytes } from '../runtime/raw.js';
import { bindings, failure, outputHandle } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import type { Check } from './checks.js';
import type { Gpu } from './gpu.js';
import { storageOf } from './holding.js';
import type { Job } from './job.js';
import { group } from './kernels/group.js';
import { notedInteger, resolve } from './kernels/resolve.js';
import { type Call, inputAt } from './ops/call.js';
import type { Addressing } from './plan.js';
import type { Storage } from './storage.js';

export interface Rows {
  /** One for each pick: valid, or SKIPPED. */
  readonly numbers: Storage;
  readonly addressing: Addressing;
  /** Sorts on first use. */
  groups(): Storage;
}

interface Note {
  readonly numbers: Storage;
  groups?: Storage;
  readonly check: Check | undefined;
  readonly era: number;
  release(): void;
}

type Notes = Map<string, { release(): void }>;

/** The notes on all wasm tensors, under keys that start with the serial of the tensor's contents. */
const hostNotes = new WeakMap<Gpu, Notes>();
const mostHostNotes = 64;
const mostNotesPerStorage = 4;

function forget(notes: Notes, key: string): void {
  notes.get(key)?.release();
  notes.delete(key);
}

function hostNotesOf(gpu: Gpu): Notes {
  const notes = hostNotes.get(gpu) ?? new Map();
  hostNotes.set(gpu, notes);
  return notes;
}

/** Frees what was kept for wasm tensors that have since been freed or changed. */
function sweep(notes: Notes): void {
  for (const key of notes.keys()) {
    if (!bindings.isSerialAlive(Number.parseInt(key, 10))) forget(notes, key);
  }
}

function resolveOnHost(job: Job, indices: Tensor, name: string, isSource: boolean): Storage {
  const status = bindings.checkedRows(indices.handle, isSource);
  if (status !== 0) {
    const { code, message } = failure(status);
    throw new StrewError(code, `${job.op}: ${code === 'index' ? name : ''}${message}`);
  }
  const numbers = Tensor.adopt(outputHandle());
  try {
    return job.scratch(4 * numbers.size, tensorBytes(job.op, numbers));
  } finally {
    numbers.dispose();
  }
}

/** The words of FailAtFirstBadIndex in src/ops/rows.cc. */
function describeBadIndex({ dims, dtype }: Tensor, { coordinates, depth, firstAxis }: Addressing) {
  return (position: number, noted: Uint32Array): string => {
    const value = notedInteger(dtype, noted);
    const [size] = coordinates[position % depth] as [number];
    const axis = firstAxis + (position % depth);
    const hint = value < 0 && value >= -size ? " (bounds: 'fromEnd' counts from the end)" : '';
    return `${positionIn(dims, position)} is ${value}, outside axis ${axis} of size ${size}${hint}`;
  };
}

/** The rows that input `slot` addresses. A bad index on the host throws here. */
export function rowsOf(call: Call, slot: number, through: 'index' | 'source' = 'index'): Rows {
  const { job, plan, op } = call;
  const { bounds = 'error' } = call.attrs;
  const { era } = job.gpu.pool;
  const indices = inputAt(call, slot);
  const name = op.inputNames[slot] as string;
  const addressing = plan[through];
  const storage = storageOf(indices);
  const notes = storage?.notes ?? hostNotesOf(job.gpu);
  // Neither the width nor the planes of the table matter, so one note serves every layer.
  const { planes: _, width: __, ...layout } = addressing;
  const serial = (): number => (storage ? 1 : bindings.serialOf(indices.handle));
  const use = JSON.stringify([layout, indices.dims, bounds]);

  let note = notes.get(serial() + use) as Note | undefined;
  if (note?.era !== era) {
    if (storage === undefined) sweep(notes);
    const check =
      storage && bounds !== 'skip'
        ? job.watch('index', describeBadIndex(indices, addressing))
        : undefined;
    const numbers = storage
      ? resolve(job, job.stored(indices), addressing, bounds, check)
      : resolveOnHost(job, indices, name, through === 'source');
    note = {
      numbers,
      check,
      era,
      release() {
        numbers.release();
        this.groups?.release();
      },
    };
    if (serial() !== 0) {
      numbers.retain();
      forget(notes, serial() + use);
      if (notes.size >= (storage ? mostNotesPerStorage : mostHostNotes)) {
        const [oldest] = notes;
        // This job may still need it.
        job.releaseAtEnd(oldest?.[1] as Note);
        notes.delete(oldest?.[0] as string);
      }
    }
  }
  const found = note;
  const key = serial() + use;
  // Puts it last, so that the least recently used goes first.
  notes.delete(key);
  if (serial() !== 0) notes.set(key, found);
  if (found.check) job.require(found.check, name);
  return {
    numbers: job.use(found.numbers),
    addressing,
    groups() {
      if (found.groups === undefined) {
        found.groups = group(job, found.numbers, addressing);
        if (notes.get(key) === found) found.groups.retain();
      }
      return job.use(found.groups);
    },
  };
}
