// Holds the points, on wasm or on WebGPU, and makes a picture of them for each view.
import { cast, type Device, info, init, max, min, scope, type Tensor, tensor } from 'strew';
import type { Network } from '../shared/network.js';
import { expose, reportProgress } from '../shared/worker-side.js';
import { type Binning, bin, countInView } from './bin.js';
import { airRoutes, attractor, type Box, type Cloud } from './clouds.js';
import { cloudOf, postalCodes } from './files/cloud.js';
import { readTable } from './files/read.js';
import type { Reading } from './files/table.js';
import { isBlurred, type Narrowed, narrow, withOffset } from './float32.js';
import { finished, imageOf } from './picture.js';
import { readScale } from './scale.js';
import { shade } from './shade.js';

export type Points =
  | { source: 'airRoutes'; network: Network; count: number }
  | { source: 'attractor'; count: number }
  | { source: 'postalCodes' | 'file'; file: Blob; reading: Reading | null };

export type Statistic = 'count' | Binning['reduce'];

export interface FrameRequest extends Pick<Binning, 'bins' | 'range'> {
  statistic: Statistic;
  device: Device;
}

interface Held extends Cloud {
  /** The start of `xy`: the points that have values. */
  valued: Float32Array;
  narrowed?: Narrowed;
}

let cloud: Held | undefined;
/** The cloud's arrays as tensors, each on the device that last needed it. */
const residents = new Map<object, Tensor>();

async function resident(data: Float32Array | Float64Array, shape: number[], device: Device) {
  const old = residents.get(data);
  if (old?.device === device) return old;
  old?.dispose();
  residents.delete(data);
  // WebGPU has no float64.
  using made = scope(() => {
    const given = tensor(data, { shape });
    return device === 'webgpu' ? cast(given, 'float32') : given;
  });
  const moved = await made.to(device);
  residents.set(data, moved);
  return moved;
}

function dropResidents(): void {
  for (const tensor of residents.values()) tensor.dispose();
  residents.clear();
}

/** The values to bin, what has been taken off each, and whether the device cannot hold them. */
function valuesFor(points: Held, { statistic, device }: FrameRequest) {
  const values = statistic === 'count' ? undefined : points.values;
  if (!values || device === 'wasm') return { values, offset: 0, isOutOfRange: false };
  points.narrowed ??= narrow(values);
  const { shifted, offset, isOutOfRange } = points.narrowed;
  // An offset can be put back on a mean or a maximum, but a sum has lost one for each point.
  return statistic === 'sum'
    ? { values, offset: 0, isOutOfRange }
    : { values: shifted, offset, isOutOfRange };
}

async function binningFor(points: Held, request: FrameRequest): Promise<Binning> {
  const { bins, range, statistic, device } = request;
  const { values } = points;
  const xy = values ? points.valued : points.xy;
  const count = xy.length / 2;
  return {
    xy: await resident(xy, [count, 2], device),
    weights: values && (await resident(values, [count], device)),
    reduce: statistic === 'count' ? 'sum' : statistic,
    bins,
    range,
  };
}

async function cloudFor(points: Points): Promise<Cloud> {
  if (points.source === 'airRoutes') return airRoutes(points.network, points.count);
  if (points.source === 'attractor') return attractor(points.count);
  const table = await readTable(points.file, points.reading, reportProgress);
  return points.source === 'file' ? cloudOf(table) : postalCodes(table);
}

function boundsOf(xy: Tensor): Box {
  const [low, high] = scope(() => [min, max].map((end) => end(xy, { axes: 0 }).data()));
  return [0, 1].map((axis) => [low[axis], high[axis]]) as Box;
}

const api = {
  /** If the points cannot be read, those from before stay. */
  async load(points: Points) {
    await init({ threads: 'auto' });
    const made = await cloudFor(points);
    const { xy, values, home, units, file } = made;
    const count = xy.length / 2;
    const lacksSome = values && values.length < count;
    cloud = { ...made, valued: lacksSome ? xy.subarray(0, 2 * values.length) : xy };
    dropResidents();
    const bounds = boundsOf(await resident(xy, [count, 2], 'wasm'));
    const { threads } = info();
    return { count, hasValues: !!values, home, bounds, units, file, threads };
  },

  async frame(request: FrameRequest) {
    if (cloud === undefined) throw new Error('No points are loaded');
    try {
      const { values, offset, isOutOfRange } = valuesFor(cloud, request);
      const binning = await binningFor({ ...cloud, values }, request);
      const start = performance.now();
      using grid = bin(binning);
      await finished(grid);
      const binningMs = performance.now() - start;
      const shaded = shade(grid, binning.reduce === 'sum');
      using pixels = shaded.pixels;
      using numbers = shaded.scale;
      // The picture waits for no read. Only the figures of the legend come back.
      const [image, scale, inView] = await Promise.all([
        imageOf(pixels),
        readScale(numbers),
        countInView(binning, grid),
      ]);
      const isNarrow = !!values && request.device === 'webgpu';
      const isInexact = isOutOfRange || (isNarrow && !!scale && isBlurred(scale));
      const outside = binning.xy.shape[0] - inView;
      return {
        image,
        scale: scale && withOffset(scale, offset),
        isInexact,
        inView,
        outside,
        binningMs,
      };
    } catch (error) {
      // If the GPU was lost, so were they.
      dropResidents();
      throw error;
    }
  },
};

export type DensityApi = typeof api;

expose(api);
