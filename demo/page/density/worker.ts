// Holds the points, on wasm or on WebGPU, and makes a picture of them for each view.
import { type Device, full, info, init, type Tensor, tensor } from 'strew';
import { expose } from '../shared/worker-side.js';
import { bin } from './bin.js';
import { airRoutes, attractor, type Cloud, fromFile, postalCodes } from './clouds.js';
import { shade } from './shade.js';

const SOURCES = { airRoutes, postalCodes, attractor };

export type SourceName = keyof typeof SOURCES;
export type Statistic = 'count' | 'sum' | 'mean' | 'max';

export interface FrameRequest {
  columns: number;
  rows: number;
  /** A point's bin is `xy * zoom + pan`. */
  zoom: number;
  pan: [number, number];
  statistic: Statistic;
  device: Device;
}

let cloud: Cloud | undefined;
/** For each role, the tensor that was last needed, and what it was made for. */
const residents = new Map<string, { key: string; tensor: Tensor }>();

async function resident(role: string, variant: string, device: Device, make: () => Tensor) {
  const key = `${variant} on ${device}`;
  const old = residents.get(role);
  if (old?.key === key) return old.tensor;
  old?.tensor.dispose();
  residents.delete(role);
  using made = make();
  const moved = await made.to(device);
  residents.set(role, { key, tensor: moved });
  return moved;
}

function dropResidents(): void {
  for (const { tensor } of residents.values()) tensor.dispose();
  residents.clear();
}

async function binningFor({ xy, values }: Cloud, request: FrameRequest) {
  const { columns, rows, zoom, pan, statistic, device } = request;
  const isCount = statistic === 'count';
  return {
    xy: await resident('xy', '', device, () => tensor(xy, { shape: [values.length, 2] })),
    values: await resident('values', isCount ? 'ones' : 'given', device, () =>
      isCount ? full([values.length], 1) : tensor(values),
    ),
    empty: await resident('empty', `${columns} by ${rows}`, device, () =>
      full([columns, rows], Number.NaN),
    ),
    zoom,
    pan,
    reduce: isCount ? 'sum' : statistic,
  } as const;
}

const api = {
  /** If it fails, the points stay as they were. */
  async load(source: SourceName | File, count: number) {
    await init({ threads: 'auto' });
    cloud =
      source instanceof File ? fromFile(await source.arrayBuffer()) : await SOURCES[source](count);
    dropResidents();
    const { values, extent, dropped = 0 } = cloud;
    return { count: values.length, extent, dropped, threads: info().threads };
  },

  async frame(request: FrameRequest) {
    if (cloud === undefined) throw new Error('No points are loaded');
    try {
      const binning = await binningFor(cloud, request);
      const start = performance.now();
      const grid = await bin(binning);
      const binningMs = performance.now() - start;
      return { ...shade(grid, request.rows, binning.reduce === 'sum'), binningMs };
    } catch (error) {
      // If the GPU was lost, so were they.
      dropResidents();
      throw error;
    }
  },
};

export type DensityApi = typeof api;

expose(api);
