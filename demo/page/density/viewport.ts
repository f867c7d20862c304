// Which part of the plane the map shows, and the picture on its canvas.

/** The point in the middle of the map, and CSS pixels for each unit. y points up. */
export interface View {
  x: number;
  y: number;
  scale: number;
}

/** The view that a picture was binned for, and the size of a bin in CSS pixels. */
interface Shot {
  view: View;
  binSize: number;
}

const MARGIN = 0.94;
/** Relative to the home view. Much past the upper one, float32 runs out of digits. */
const ZOOM_LIMITS = [0.1, 2000];

export class Viewport {
  readonly #canvas: HTMLCanvasElement;
  readonly #picture = document.createElement('canvas');
  #shot: Shot | undefined;
  #extent = [1, 1];
  #centre = { x: 0, y: 0 };
  #zoom = 1;

  constructor(canvas: HTMLCanvasElement) {
    this.#canvas = canvas;
  }

  get view(): View {
    const { clientWidth, clientHeight } = this.#canvas;
    const fit = Math.min(clientWidth / this.#extent[0], clientHeight / this.#extent[1]) / 2;
    return { ...this.#centre, scale: fit * MARGIN * this.#zoom };
  }

  /** Shows everything within `extent` of the origin. */
  goHome(extent = this.#extent): void {
    this.#extent = extent;
    this.#centre = { x: 0, y: 0 };
    this.#zoom = 1;
  }

  /** Moves the content by CSS pixels. */
  pan(right: number, down: number): void {
    const { x, y, scale } = this.view;
    this.#centre = { x: x - right / scale, y: y + down / scale };
  }

  /** Keeps still the point that is `right` and `down` of the middle. */
  zoomBy(factor: number, right = 0, down = 0): void {
    this.pan(-right, -down);
    this.#zoom = Math.min(Math.max(this.#zoom * factor, ZOOM_LIMITS[0]), ZOOM_LIMITS[1]);
    this.pan(right, down);
  }

  /** Few points need large bins to be seen; enough of them get a bin for each device pixel. */
  binSizeFor(count: number): number {
    const { clientWidth, clientHeight } = this.#canvas;
    if (count >= clientWidth * clientHeight * devicePixelRatio ** 2) return 1 / devicePixelRatio;
    if (count >= 200_000) return 1;
    return count >= 2000 ? 3 : 8;
  }

  /** The grid that covers the canvas, and the transform from points to its bins. */
  gridFor({ view, binSize }: Shot) {
    const columns = Math.max(1, Math.ceil(this.#canvas.clientWidth / binSize));
    const rows = Math.max(1, Math.ceil(this.#canvas.clientHeight / binSize));
    const zoom = view.scale / binSize;
    const pan: [number, number] = [columns / 2 - view.x * zoom, rows / 2 - view.y * zoom];
    return { columns, rows, zoom, pan };
  }

  setPicture(image: ImageData, shot: Shot): void {
    this.#picture.width = image.width;
    this.#picture.height = image.height;
    this.#picture.getContext('2d')?.putImageData(image, 0, 0);
    this.#shot = shot;
    this.paint();
  }

  /** Draws the last picture where it belongs now, so that a drag never waits for the worker. */
  paint(): void {
    const canvas = this.#canvas;
    const context = canvas.getContext('2d');
    if (context === null || this.#shot === undefined) return;
    const { view } = this;
    const { view: old, binSize } = this.#shot;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) =>
      Math.round(size * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    context.resetTransform();
    context.clearRect(0, 0, width, height);

    const ratio = view.scale * devicePixelRatio;
    const bin = (binSize * ratio) / old.scale;
    const middle = [width / 2 + (old.x - view.x) * ratio, height / 2 - (old.y - view.y) * ratio];
    // The grid is indexed by x and then y, so the picture lies on its side.
    context.setTransform(0, -bin, bin, 0, middle[0], middle[1]);
    context.imageSmoothingEnabled = false;
    context.drawImage(this.#picture, -this.#picture.width / 2, -this.#picture.height / 2);
  }
}
