// The `Tensor` class: a JavaScript handle to a C++ tensor, which has the shape, the dtype and
// usually the storage. A tensor on WebGPU keeps its values in a `backing` instead.
import {
  type ArrayOf,
  type DType,
  dtypeNames,
  type NestedArray,
  type Scalar,
  storageClasses,
  type TensorData,
  type TypedArray,
} from './dtypes.js';
import { StrewError } from './errors.js';
import { formatTensor, nest } from './format.js';
import { tensorLayout } from './generated/boundary.js';
import type { BufferHandle } from './gpu-types.js';
import type { Allowed, DataOf, DTypeOf, Flags, Known, ScalarOf } from './known-dtypes.js';
import type { BackendOf, BackingOf } from './runtime/backend.js';
import { checkInto, copyOut, newArray, type ReadOptions, readOptions } from './runtime/copy-out.js';
import { checkNestable, type Flat } from './runtime/flatten.js';
import {
  beginLife,
  disposeSymbol,
  endLife,
  Life,
  type Resource,
  renewFinalizer,
} from './runtime/lifetime.js';
import { choose, ownTensor, refuseArrayArgument } from './runtime/options.js';
import { bindings, checked, heap, readDims, words } from './runtime/wasm.js';
import { showShape } from './shapes.js';

/** Where a tensor's values are. */
export type Device = 'wasm' | 'webgpu';

/** @internal */
export type Backend = BackendOf<Tensor>;
/** @internal */
export type Backing = BackingOf<Tensor>;
/** @internal An op's tensor arguments, in order; an absent optional one is undefined. */
export type Inputs = readonly (Tensor | undefined)[];

/** @internal Stands for a tensor's values while `compile` has recorded its op, but not run it. */
export interface Deferred {
  /** Where the values will be. */
  readonly device: Device;
  /** Gives `tensor` its values, by running the recorded ops if need be. */
  compute(tensor: Tensor): void;
  /** Another tensor that will get the same values. */
  share(): Tensor;
}

/**
 * @internal Methods that are implemented in files which import this one. Importing those here would
 * make a cycle, so `init` passes the functions in.
 */
interface Services {
  toGpu(tensor: Tensor): Promise<Tensor>;
  assign(target: Tensor, data: unknown): void;
  copyTo(tensor: Tensor, buffer: unknown, options?: object): Promise<void>;
}

let services: Services;

/** @internal `init` says how `to('webgpu')`, `set` and `copyTo` are done. */
export function provide(provided: Services): void {
  services = provided;
}

/**
 * `data({ dtype })` converts this many elements at a time, so that they are still in the CPU's
 * cache when they are copied out.
 */
const convertedAtOnce = 2 ** 14;

let liveTensors = 0;
let lastIdentity = 0;

/** @internal */
export function countTensors(): number {
  return liveTensors;
}

/** @internal Every tensor that is made from now on has a higher identity, unless it is an alias. */
export function latestIdentity(): number {
  return lastIdentity;
}

/** @internal The dtype of the C++ tensor at `handle`. */
export function dtypeAt(handle: number): DType {
  return dtypeNames[words(handle)[(handle + tensorLayout.dtype) >>> 2] as number] as DType;
}

/** @internal The shape of the C++ tensor at `handle`. */
export function dimsAt(handle: number): number[] {
  return readDims(handle + tensorLayout.shape);
}

function free(handle: number, backing: Backing | undefined): void {
  liveTensors--;
  if (handle !== 0) bindings._strew_release(handle);
  backing?.release();
}

/**
 * What an op gives when the compiler can tell its dtype. It is a `Tensor<Type>`, but a variable
 * whose type was inferred from it still takes any tensor, so `x = cast(x, 'int8')` compiles.
 */
export interface TensorOf<Type extends DType> extends Tensor {
  readonly '~known'?: Known<Type>;
  readonly '~flags'?: Flags<Type>;
}

/**
 * A dense array of one dtype. Make one with `tensor`, `zeros`, `full` or `arange`. The type
 * `Tensor` is any tensor, and `Tensor<'float32'>` is one that is known to be float32.
 */
export class Tensor<out Type extends DType = DType> implements Resource {
  /** Only for the compiler. */
  declare readonly '~known'?: Known<Type>;
  /** Only for the compiler. */
  declare readonly '~flags'?: Allowed<Type>;
  /** The element type. */
  readonly dtype: DType;
  /** The number of elements. */
  readonly size: number;
  /** {@link dispose}, for `using`. */
  declare readonly [Symbol.dispose]: () => void;
  /**
   * @internal The shape. The public `shape` freezes this array, which is too slow to do for every
   * tensor.
   */
  readonly dims: readonly number[];
  /** @internal Set while the op that makes the values has been recorded by `compile`, but not run. */
  deferred: Deferred | undefined = undefined;
  /**
   * @internal A compiled function receives each array argument as a tensor. On such a tensor, this
   * is the array.
   */
  standsFor: Flat | undefined = undefined;
  /** @internal {@link handle}, or 0 while the tensor is deferred. */
  private ownHandle: number;
  /** @internal */
  private ownBacking: Backing | undefined;
  /** @internal Identifies this tensor on a gradient tape. Its aliases have the same identity. */
  identity: number = ++lastIdentity;
  /**
   * @internal Whether it was made from a plain JavaScript value. Such a tensor may be an input
   * beside tensors on any device.
   */
  isPlain = false;
  /** @internal */
  life: Life = new Life();

  // The new tensor owns the C++ tensor at `handle`, and the `backing`.
  private constructor(handle: number, dtype: DType, dims: readonly number[], backing?: Backing) {
    if (typeof handle !== 'number' || handle !== Tensor.expected) {
      throw new StrewError('argument', 'Tensor: it has no public constructor; call tensor(data)');
    }
    Tensor.expected = -1;
    let size = 1;
    for (const length of dims) size *= length;
    this.dtype = dtype;
    this.size = size;
    this.dims = dims;
    this.ownHandle = handle;
    this.ownBacking = backing;
    liveTensors++;
    beginLife(this);
  }

  /**
   * @internal The only handle that the constructor accepts. `adopt` sets it just before, so a user
   * who calls the constructor cannot make a tensor from an arbitrary address.
   */
  private static expected = -1;

  /** @internal Wraps a handle that C++ has just handed over. */
  static adopt(handle: number, backing?: Backing): Tensor {
    const address = handle >>> 0;
    Tensor.expected = address;
    return new Tensor(address, dtypeAt(address), dimsAt(address), backing);
  }

  /** @internal A tensor that gets its values later, through {@link takeValuesOf}. */
  static defer(dtype: DType, dims: readonly number[], deferred: Deferred): Tensor {
    Tensor.expected = 0;
    const tensor = new Tensor(0, dtype, dims);
    tensor.deferred = deferred;
    return tensor;
  }

  /**
   * @internal The address of the C++ tensor. Every use of the values goes through this or through
   * {@link backing}, so these two are where a deferred tensor is computed.
   */
  get handle(): number {
    this.deferred?.compute(this);
    return this.ownHandle;
  }

  /** @internal Present where the values are not in wasm memory. */
  get backing(): Backing | undefined {
    this.deferred?.compute(this);
    return this.ownBacking;
  }

  /** The size of each axis. */
  get shape(): readonly number[] {
    return Object.freeze(this.dims);
  }

  /** Where the values are. */
  get device(): Device {
    return this.deferred?.device ?? (this.ownBacking === undefined ? 'wasm' : 'webgpu');
  }

  /** Fills and returns `into`, which has the type and length of what `data()` would give. */
  data<Into extends TypedArray | Uint8ClampedArray>(options: {
    into: Into;
    dtype?: DType | undefined;
  }): Into;
  /** A flat copy of the values, converted as by `cast`. */
  data<Named extends DType>(options: { dtype: Named }): ArrayOf<Named>;
  /** A flat copy of the values: `Uint8Array` for bool, `Float32Array` for float16. */
  data<Self>(this: Self): DataOf<DTypeOf<Self>>;
  /** The same, with options that the compiler cannot see into. */
  data(options?: ReadOptions<TypedArray>): TypedArray;
  data(options?: ReadOptions): TypedArray {
    return this.values('data', ...readOptions('data', options, this.dtype));
  }

  /** A copy of the little-endian storage, which {@link fromBytes} takes: for float16, its bits. */
  bytes(): ArrayOf<'uint8'> {
    return copyOut('bytes', this.storage('bytes'), undefined) as ArrayOf<'uint8'>;
  }

  /**
   * Replaces the values, and returns this tensor. `data` has its shape, or is flat, and is converted
   * as by `tensor(data, { dtype })`. It changes all or nothing, and no other tensor.
   */
  set(data: Tensor | TensorData): this {
    services.assign(this, data);
    return this;
  }

  /** The values as nested arrays. */
  toArray(): NestedArray {
    checkNestable('toArray', 'the tensor', this.dims);
    return nest(this.values('toArray'), this.dims, this.dtype);
  }

  /** The value of a tensor with one element. */
  item<Self>(this: Self): ScalarOf<DTypeOf<Self>>;
  item(): Scalar {
    return this.only('item');
  }

  /** {@link item} as a number. An integer past 2^53, which a number would round, is an error. */
  number(): number {
    return toNumber(this, 'number');
  }

  /** {@link data} into an array of yours, for a tensor on either device. */
  read<Into extends TypedArray | Uint8ClampedArray>(options: {
    into: Into;
    dtype?: DType | undefined;
  }): Promise<Into>;
  /** {@link data} as `dtype`, for a tensor on either device. */
  read<Named extends DType>(options: { dtype: Named }): Promise<ArrayOf<Named>>;
  /** {@link data} for a tensor on either device. */
  read<Self>(this: Self): Promise<DataOf<DTypeOf<Self>>>;
  /** The same, with options that the compiler cannot see into. */
  read(options?: ReadOptions<TypedArray>): Promise<TypedArray>;
  async read(options?: ReadOptions): Promise<TypedArray> {
    const [into, dtype] = readOptions('read', options, this.dtype);
    this.check('read');
    if (this.backing === undefined) return this.values('read', into, dtype);
    checkInto('read', into, dtype, this.size);
    const { backend } = this.backing;
    if (dtype === this.dtype && dtype !== 'float16') {
      return backend.lend('read', this, (contents) => {
        // `into` may have been detached or resized while the GPU was being read.
        checkInto('read', into, dtype, this.size);
        return copyOut('read', new storageClasses[this.dtype](contents, 0, this.size), into);
      });
    }
    const copy = await backend.download('read', this);
    try {
      return copy.values('read', into, dtype);
    } finally {
      copy.dispose();
    }
  }

  /** A tensor with the same values on `device`. This one stays valid. */
  to<Self>(this: Self, device: Device): Promise<TensorOf<DTypeOf<Self>>>;
  async to(device: Device): Promise<Tensor> {
    choose('to', 'device', device, ['wasm', 'webgpu']);
    this.check('to');
    const backend = this.backing?.backend;
    if (device === 'webgpu') return services.toGpu(this);
    if (backend !== undefined) return backend.download('to', this);
    const moved = this.alias('to');
    moved.identity = ++lastIdentity;
    return moved;
  }

  /**
   * Copies a GPU tensor's bytes into `buffer`, from its byte `offset` on, with no readback. The copy
   * is submitted at once, so what you submit next sees it. The promise rejects for a buffer of
   * another device than `gpuDevice()`, and for whatever {@link read} would.
   */
  copyTo(buffer: BufferHandle, options?: { offset?: number | undefined }): Promise<void> {
    return services.copyTo(this, buffer, options);
  }

  /** A short print, with the middle of long axes left out. */
  toString(): string {
    const summary = `shape=${showShape(this.dims)}, dtype=${this.dtype}`;
    if (this.life.disposed) return `tensor(<disposed>, ${summary})`;
    if (this.deferred !== undefined) return `tensor(<traced>, ${summary})`;
    if (this.backing !== undefined) return `tensor(<on ${this.device}>, ${summary})`;
    return formatTensor(this.view(), this.dims, this.dtype, summary);
  }

  /**
   * What `JSON.stringify` shows. `data` is flat; 64-bit integers, NaN and the infinities, which JSON
   * cannot hold, are strings. It fails where {@link data} does.
   */
  toJSON(): { shape: number[]; dtype: DType; data: (number | boolean | string)[] } {
    const { dims, dtype, size } = this;
    checkNestable('toJSON', 'the tensor', [size]);
    const values = nest(this.values('toJSON'), [size], dtype) as Scalar[];
    const data = values.map((x) =>
      dtype === 'bool' || Number.isFinite(x) ? (x as number) : String(x),
    );
    return { shape: [...dims], dtype, data };
  }

  /** Frees the tensor. A second call does nothing. */
  dispose(): void {
    if (endLife(this)) free(this.ownHandle, this.ownBacking);
  }

  /** @internal */
  finalizer(): () => void {
    return free.bind(undefined, this.ownHandle, this.ownBacking);
  }

  /** @internal Gives a deferred tensor the values of `computed`, which must not be used again. */
  takeValuesOf(computed: Tensor): void {
    if (!this.life.disposed) {
      this.deferred = undefined;
      this.ownHandle = computed.ownHandle;
      this.ownBacking = computed.ownBacking;
      computed.ownHandle = 0;
      computed.ownBacking = undefined;
      renewFinalizer(this);
    }
    computed.dispose();
  }

  /** @internal Throws if the tensor was disposed. The message calls it `name`. */
  check(op: string, name = 'the tensor'): void {
    if (!this.life.disposed) return;
    const advice =
      this.deferred &&
      '; a compiled function frees what it makes, unless it returns or keeps it and the call succeeds';
    throw new StrewError('disposed', `${op}: ${name} was disposed${advice ?? ''}`);
  }

  /** @internal Throws if the tensor was disposed, or if its values are not in wasm memory. */
  checkReadable(op: string, name?: string): void {
    this.check(op, name);
    if (this.standsFor !== undefined) refuseArrayArgument(op);
    if (this.backing !== undefined) throw this.backing.backend.unreadable(op);
  }

  /**
   * @internal A second handle to the same values, which is disposed separately. Gradient tapes
   * treat the two as one tensor.
   */
  alias(op: string): Tensor {
    this.check(op);
    const alias =
      this.deferred?.share() ??
      Tensor.adopt(checked(op, bindings._strew_share(this.ownHandle)), this.ownBacking?.share());
    alias.identity = this.identity;
    alias.isPlain = this.isPlain;
    return alias;
  }

  /**
   * @internal A view of the storage, with no checks. It is valid only until the next allocation.
   */
  view(): TypedArray {
    const address = bindings._strew_data(this.handle) >>> 0;
    return new storageClasses[this.dtype](heap(), address, this.size);
  }

  /** @internal A view of the storage as bytes. It throws unless the tensor is alive and on wasm. */
  storage(op: string): Uint8Array {
    this.checkReadable(op);
    const { buffer, byteOffset, byteLength } = this.view();
    return new Uint8Array(buffer, byteOffset, byteLength);
  }

  /** @internal Implements {@link item}. Error messages start with `op`. */
  only(op: string): Scalar {
    this.check(op);
    if (this.size !== 1) {
      const shape = showShape(this.dims);
      throw new StrewError('shape', `${op}: the tensor has shape ${shape}, but needs one element`);
    }
    return nest(this.values(op), [], this.dtype) as Scalar;
  }

  /** @internal Implements {@link data}. Error messages start with `op`. */
  values(op: string, into?: unknown, dtype: DType = this.dtype): TypedArray {
    checkInto(op, into, dtype, this.size);
    this.checkReadable(op);
    if (dtype === this.dtype && dtype !== 'float16') return copyOut(op, this.view(), into);
    const { handle, size } = this;
    const out = (into as TypedArray | undefined) ?? newArray(op, dtype, size);
    for (let first = 0; first < size; first += convertedAtOnce) {
      const count = Math.min(convertedAtOnce, size - first);
      const part = Tensor.adopt(
        checked(op, bindings._strew_convert_part(handle, dtypeNames.indexOf(dtype), first, count)),
      );
      copyOut(op, part.view(), out, first);
      part.dispose();
    }
    return out;
  }
}

function toNumber(tensor: Tensor, op: string): number {
  const value = tensor.only(op);
  if (typeof value === 'bigint' && (value > 2 ** 53 || value < -(2 ** 53))) {
    const problem = `the value is ${value}, but a number holds integers exactly only up to 2^53`;
    throw new StrewError('dtype', `${op}: ${problem}; call item() for a bigint`);
  }
  return Number(value);
}

/**
 * JavaScript asks for a number in `1 - t` and `t < 9`. For `+` and `==` it does not say what it
 * wants, and those get the print, so that `'loss: ' + t` works.
 */
function toPrimitive(this: Tensor, hint: string): number | string {
  return hint === 'number' ? toNumber(this, 'using a tensor as a number') : this.toString();
}

Object.defineProperties(Tensor.prototype, {
  [Symbol.toPrimitive]: { value: toPrimitive },
  [ownTensor]: {},
  [disposeSymbol]: { value: Tensor.prototype.dispose, configurable: true, writable: true },
  [Symbol.for('nodejs.util.inspect.custom')]: { value: Tensor.prototype.toString },
});
