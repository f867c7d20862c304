import { type DType, dtypeNames, storageClasses, type TypedArray } from './dtypes.js';
import { StrewError } from './errors.js';
import { formatTensor, nest } from './format.js';
import { type Backing, type GpuPort, ports } from './runtime/backend.js';
import { checkNestable } from './runtime/flatten.js';
import { beginLife, disposeSymbol, endLife, Life, type Resource } from './runtime/lifetime.js';
import { choose } from './runtime/options.js';
import { bindings, failure, heap, layout, outputHandle, words } from './runtime/wasm.js';

/** Where a tensor's values are. */
export type Device = 'wasm' | 'webgpu';

/** One element: a bigint for `int64` and `uint64`, a boolean for `bool`, else a number. */
export type Scalar = number | bigint | boolean;

/** A scalar, or arrays of them nested to a tensor's rank. */
export type NestedArray = Scalar | NestedArray[];

let liveTensors = 0;
let lastIdentity = 0;

/** @internal */
export function countTensors(): number {
  return liveTensors;
}

function free(handle: number, backing: Backing | undefined): void {
  liveTensors--;
  bindings.release(handle);
  backing?.release();
}

/** Copying out of the heap can fail on the JavaScript side too. */
function copyOf(op: string, view: TypedArray): TypedArray {
  try {
    return view.slice();
  } catch (cause) {
    throw new StrewError('memory', `${op}: no room for a copy of ${view.byteLength} bytes`, {
      cause,
    });
  }
}

/** A dense array of one dtype. Make one with `tensor`, `zeros`, `full` or `arange`. */
export class Tensor implements Resource {
  /** The element type. */
  readonly dtype: DType;
  /** The number of elements. */
  readonly size: number;
  /** {@link dispose}, for `using`. */
  declare readonly [Symbol.dispose]: () => void;
  /** @internal The shape, not yet frozen. */
  readonly dims: readonly number[];
  /** @internal The address of the C++ tensor. */
  readonly handle: number;
  /** @internal Present where the values are not in wasm memory. */
  readonly backing: Backing | undefined;
  /** @internal Which variable this is to a gradient tape; aliases share it. */
  identity: number = ++lastIdentity;
  /** @internal Made from a plain JavaScript value, so it may join an op on any device. */
  isPlain = false;
  /** @internal */
  life: Life = new Life();

  // Takes over the C++ tensor at `handle`, and `backing`.
  private constructor(handle: number, backing?: Backing) {
    if (typeof handle !== 'number' || handle !== Tensor.expected) {
      throw new StrewError('argument', 'Tensor: it has no public constructor; call tensor(data)');
    }
    Tensor.expected = -1;
    const memory = words(handle);
    const at = handle >>> 2;
    const rank = memory[at] as number;
    const dims = new Array<number>(rank);
    let size = 1;
    for (let axis = 0; axis < rank; axis++) {
      const length = memory[at + layout.dimsValues / 4 + 2 * axis] as number;
      dims[axis] = length;
      size *= length;
    }
    this.dtype = dtypeNames[memory[at + layout.tensorDType / 4] as number] as DType;
    this.size = size;
    this.dims = dims;
    this.handle = handle;
    this.backing = backing;
    liveTensors++;
    beginLife(this);
  }

  /** @internal The one handle that the constructor accepts, so that no caller can forge one. */
  private static expected = -1;

  /** @internal Wraps a handle that C++ has just handed over. */
  static adopt(handle: number, backing?: Backing): Tensor {
    Tensor.expected = handle;
    return new Tensor(handle, backing);
  }

  /** The size of each axis. */
  get shape(): readonly number[] {
    return Object.freeze(this.dims);
  }

  /** Where the values are. */
  get device(): Device {
    return this.backing?.backend.device ?? 'wasm';
  }

  /** A flat copy of the values: `Uint8Array` for bool, `Float32Array` for float16. */
  data(): TypedArray {
    return this.values('data');
  }

  /** The values as nested arrays. */
  toArray(): NestedArray {
    checkNestable('toArray', 'the tensor', this.dims);
    return nest(this.values('toArray'), this.dims, this.dtype);
  }

  /** The value of a tensor with one element. */
  item(): Scalar {
    this.check('item');
    if (this.size !== 1) {
      const shape = this.dims.join(', ');
      throw new StrewError('shape', `item: the tensor has shape [${shape}], but needs one element`);
    }
    return nest(this.values('item'), [], this.dtype) as Scalar;
  }

  /** {@link data} for a tensor on either device. */
  async read(): Promise<TypedArray> {
    this.check('read');
    if (this.backing === undefined) return this.values('read');
    const { backend } = this.backing;
    if (backend.lend !== undefined && this.dtype !== 'float16') {
      return backend.lend('read', this, (contents) =>
        copyOf('read', new storageClasses[this.dtype](contents, 0, this.size)),
      );
    }
    const copy = await backend.download('read', this);
    try {
      return copy.values('read');
    } finally {
      copy.dispose();
    }
  }

  /** A tensor with the same values on `device`. This one stays valid. */
  async to(device: Device): Promise<Tensor> {
    choose('to', 'device', device, ['wasm', 'webgpu']);
    this.check('to');
    const backend = this.backing?.backend;
    if (device === 'webgpu' && backend?.device !== 'wasm') {
      return (ports.gpu as GpuPort).upload(this);
    }
    if (backend !== undefined) return backend.download('to', this);
    const moved = this.alias('to');
    moved.identity = ++lastIdentity;
    return moved;
  }

  /** A short print, with the middle of long axes left out. */
  toString(): string {
    const summary = `shape=[${this.dims.join(', ')}], dtype=${this.dtype}`;
    if (this.life.disposed) return `tensor(<disposed>, ${summary})`;
    if (this.backing === undefined)
      return formatTensor(this.view(), this.dims, this.dtype, summary);
    return `tensor(<${this.device === 'wasm' ? 'traced' : `on ${this.device}`}>, ${summary})`;
  }

  /** Frees the tensor. A second call does nothing. */
  dispose(): void {
    if (endLife(this)) free(this.handle, this.backing);
  }

  /** @internal */
  finalizer(): () => void {
    return free.bind(undefined, this.handle, this.backing);
  }

  /** @internal Fails if the tensor, which `op` knows as `name`, was disposed. */
  check(op: string, name = 'the tensor'): void {
    if (this.life.disposed) throw new StrewError('disposed', `${op}: ${name} was disposed`);
  }

  /** @internal Another owner of the same values, which a gradient tape sees as this tensor. */
  alias(op: string): Tensor {
    this.check(op);
    const status = bindings.share(this.handle);
    if (status !== 0) throw failure(status, op);
    const alias = Tensor.adopt(outputHandle(), this.backing?.share());
    alias.identity = this.identity;
    alias.isPlain = this.isPlain;
    return alias;
  }

  /** @internal The storage of a live wasm tensor itself, valid until the next allocation. */
  view(): TypedArray {
    return new storageClasses[this.dtype](
      heap(),
      bindings.dataAddress(this.handle) >>> 0,
      this.size,
    );
  }

  /** @internal {@link data}, with failures that name `op`. */
  values(op: string): TypedArray {
    this.check(op);
    if (this.backing !== undefined) throw this.backing.backend.unreadable(op);
    if (this.dtype !== 'float16') return copyOf(op, this.view());
    const status = bindings.convert(this.handle, dtypeNames.indexOf('float32'));
    if (status !== 0) throw failure(status, op);
    const wide = Tensor.adopt(outputHandle());
    try {
      return wide.values(op);
    } finally {
      wide.dispose();
    }
  }
}

Object.defineProperties(Tensor.prototype, {
  [disposeSymbol]: { value: Tensor.prototype.dispose, configurable: true, writable: true },
  [Symbol.for('nodejs.util.inspect.custom')]: { value: Tensor.prototype.toString },
});
