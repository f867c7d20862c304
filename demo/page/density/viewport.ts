// Which part of the plane the map shows, and the picture on its canvas.
import type { Range } from './bulk.js';
import { around, type Box, type Cloud } from './clouds.js';

const MARGIN = 0.94;
/** Relative to the box that is framed. Much past the upper one, float32 runs out of digits. */
const ZOOM_LIMITS = [0.1, 2000];

const spanOf = ([low, high]: Range): number => high - low;

/** Few points need large bins to be seen; enough of them get a bin for each device pixel. */
function binSideFor(count: number, pixels: number): number {
  if (count >= pixels * devicePixelRatio ** 2) return 1 / devicePixelRatio;
  if (count >= pixels / 3) return 1;
  if (count >= pixels / 10) return 2;
  return count >= 2000 ? 3 : 8;
}

export class Viewport {
  readonly #canvas: HTMLCanvasElement;
  readonly #picture = document.createElement('canvas');
  /** What the picture was binned for. */
  #pictured: Box | undefined;
  #home = around([1, 1]);
  /** Undefined if each axis is stretched to fill the map. */
  #units: Cloud['units'] | undefined;
  #framed = this.#home;
  #centre = [0, 0];
  #zoom = 1;

  constructor(canvas: HTMLCanvasElement) {
    this.#canvas = canvas;
  }

  get #size(): number[] {
    return [this.#canvas.clientWidth || 1, this.#canvas.clientHeight || 1];
  }

  /** CSS pixels for a step of 1 along x, and along y. */
  get scales(): number[] {
    const fits = this.#size.map(
      (pixels, axis) => (pixels * MARGIN * this.#zoom) / spanOf(this.#framed[axis]),
    );
    const units = this.#units;
    return units?.map((unit) => unit * Math.min(fits[0] / units[0], fits[1] / units[1])) ?? fits;
  }

  /** What is in view. y points up. */
  get range(): Box {
    return this.scales.map((scale, axis) => {
      const reach = this.#size[axis] / scale / 2;
      return [this.#centre[axis] - reach, this.#centre[axis] + reach];
    }) as Box;
  }

  /** With `units`, a unit of the data is as long on one axis as on the other. */
  setHome(home: Box, units: Cloud['units'] | undefined): void {
    this.#home = home;
    this.#units = units;
    this.#pictured = undefined;
    this.goHome();
  }

  goHome(): void {
    this.#frame(this.#home);
  }

  /** Shows `box` as well as the home view. */
  takeIn(box: Box): void {
    const both = this.#home.map(([low, high], axis) => [
      Math.min(low, box[axis][0]),
      Math.max(high, box[axis][1]),
    ]);
    this.#frame(both as Box);
  }

  #frame(box: Box): void {
    this.#framed = box;
    this.#centre = box.map(([low, high]) => (low + high) / 2);
    this.#zoom = 1;
  }

  /** Moves the content by CSS pixels. */
  pan(right: number, down: number): void {
    const [[x, y], [across, up]] = [this.#centre, this.scales];
    this.#centre = [x - right / across, y + down / up];
  }

  /** Keeps still the point that is `right` and `down` of the middle. */
  zoomBy(factor: number, right = 0, down = 0): void {
    this.pan(-right, -down);
    this.#zoom = Math.min(Math.max(this.#zoom * factor, ZOOM_LIMITS[0]), ZOOM_LIMITS[1]);
    this.pan(right, down);
  }

  /** The grid that suits `count` points in view. */
  binsFor(count: number): [columns: number, rows: number] {
    const [width, height] = this.#size;
    const side = binSideFor(count, width * height);
    return [Math.ceil(width / side), Math.ceil(height / side)];
  }

  setPicture(image: ImageBitmap, range: Box): void {
    this.#picture.width = image.width;
    this.#picture.height = image.height;
    this.#picture.getContext('2d')?.drawImage(image, 0, 0);
    image.close();
    this.#pictured = range;
    this.paint();
  }

  /** Draws the last picture where it belongs now, so that a drag never waits for the worker. */
  paint(): void {
    const canvas = this.#canvas;
    const context = canvas.getContext('2d');
    if (context === null || this.#pictured === undefined) return;
    const [width, height] = this.#size.map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    context.resetTransform();
    context.clearRect(0, 0, width, height);

    const [[x, y], [oldX, oldY]] = [this.range, this.#pictured];
    const [across, up] = [width / spanOf(x), height / spanOf(y)];
    const corner = [(oldX[0] - x[0]) * across, height - (oldY[0] - y[0]) * up];
    // The grid is indexed by x and then y, so the picture lies on its side.
    context.setTransform(0, -spanOf(oldY) * up, spanOf(oldX) * across, 0, corner[0], corner[1]);
    context.imageSmoothingEnabled = false;
    context.drawImage(this.#picture, 0, 0, 1, 1);
  }
}
