// The library's name as a halftone of grains, which gather on arrival and scatter under a pointer.
import { prefersStillness } from '../shared/dom.js';
import { seeded } from '../shared/random.js';
import { Grains } from './grains.js';

const COLUMNS = 108;
const ROWS = 40;
/** A covered cell holds the square of this many grains. */
const FINENESS = 3;
const random = seeded(1);

/** A place for a grain at each pixel of the word. Those towards its end lie a little astray. */
function placesInWord(word: string): number[][] {
  const [width, height] = [COLUMNS * FINENESS, ROWS * FINENESS];
  const context = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
  if (context === null) return [];
  context.font = `750 ${height * 0.88}px ${getComputedStyle(document.body).fontFamily}`;
  context.letterSpacing = '2px';
  context.fillText(word, 0, height * 0.84, width * 0.86);
  const { data } = context.getImageData(0, 0, width, height);

  const places: number[][] = [];
  for (let pixel = 0; pixel < width * height; pixel++) {
    if (data[4 * pixel + 3] < 128) continue;
    const [x, y] = [(pixel % width) + 0.5, Math.floor(pixel / width) + 0.5];
    const stray = random() < 0.6 * (x / width) ** 5 ? 70 * random() ** 1.5 : 0;
    places.push([
      (x + stray * random()) / FINENESS,
      (y - stray * (random() * 1.3 - 0.3)) / FINENESS,
    ]);
  }
  return places;
}

function randomGust(): number[] {
  const [angle, length] = [2 * Math.PI * random(), random()];
  return [Math.cos(angle) * length, Math.sin(angle) * length];
}

function draw(context: CanvasRenderingContext2D, counts: Float32Array): void {
  const { width, height } = context.canvas;
  const pitch = width / COLUMNS;
  context.clearRect(0, 0, width, height);
  context.beginPath();
  counts.forEach((count, cell) => {
    if (count === 0) return;
    const [x, y] = [(Math.floor(cell / ROWS) + 0.5) * pitch, ((cell % ROWS) + 0.5) * pitch];
    const radius = 0.46 * pitch * Math.min(1, Math.sqrt(count) / FINENESS);
    context.moveTo(x + radius, y);
    context.arc(x, y, radius, 0, 2 * Math.PI);
  });
  context.fill();
}

export function startWordmark(canvas: HTMLCanvasElement): void {
  const context = canvas.getContext('2d');
  const homes = placesInWord('strew');
  if (context === null || homes.length === 0) return;
  const ink = context.createLinearGradient(0, 0, canvas.width, 0);
  ink.addColorStop(0.05, '#d6336c');
  ink.addColorStop(0.5, '#f0561d');
  ink.addColorStop(0.95, '#f59f0a');
  context.fillStyle = ink;

  const grains = new Grains(homes, homes.map(randomGust), [COLUMNS, ROWS]);
  draw(context, grains.count());
  if (prefersStillness()) return;

  let isMoving = false;
  let lastFrame = 0;
  const frame = (): void => {
    const now = performance.now();
    isMoving = grains.drift(now - lastFrame);
    lastFrame = now;
    draw(context, grains.count());
    if (isMoving) requestAnimationFrame(frame);
  };
  const blow = (strength: number, point?: [number, number]): void => {
    grains.blow(strength, point);
    if (isMoving) return;
    isMoving = true;
    lastFrame = performance.now();
    requestAnimationFrame(frame);
  };
  canvas.addEventListener('pointermove', ({ offsetX, offsetY }) => {
    const pitch = canvas.clientWidth / COLUMNS;
    blow(6, [offsetX / pitch, offsetY / pitch]);
  });
  blow(40);
}
