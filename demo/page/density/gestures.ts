// Pans and zooms a viewport by mouse, touch and keyboard.
import type { Viewport } from './viewport.js';

const KEY_STEP = 60;
const ZOOM_STEP = 1.5;
/** A finger moves this many pixels before its direction is judged. */
const SLOP = 8;

/** By key. The map's buttons name one of these too. */
const ACTIONS: Record<string, ((viewport: Viewport) => void) | undefined> = {
  ArrowLeft: (viewport) => viewport.pan(KEY_STEP, 0),
  ArrowRight: (viewport) => viewport.pan(-KEY_STEP, 0),
  ArrowUp: (viewport) => viewport.pan(0, KEY_STEP),
  ArrowDown: (viewport) => viewport.pan(0, -KEY_STEP),
  '+': (viewport) => viewport.zoomBy(ZOOM_STEP),
  '=': (viewport) => viewport.zoomBy(ZOOM_STEP),
  '-': (viewport) => viewport.zoomBy(1 / ZOOM_STEP),
  '0': (viewport) => viewport.goHome(),
};

type Point = [right: number, down: number];

export function listenForGestures(
  canvas: HTMLElement,
  viewport: Viewport,
  moved: () => void,
): void {
  const fromMiddle = ({ offsetX, offsetY }: MouseEvent): Point => [
    offsetX - canvas.clientWidth / 2,
    offsetY - canvas.clientHeight / 2,
  ];
  const pointers = new Map<number, Point>();
  /** Until the map is tapped, a swipe up or down scrolls the page, and must leave the map alone. */
  let mayScroll = false;

  canvas.addEventListener('pointerdown', (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, fromMiddle(event));
    mayScroll =
      event.pointerType !== 'mouse' && pointers.size === 1 && document.activeElement !== canvas;
  });
  canvas.addEventListener('lostpointercapture', ({ pointerId }) => pointers.delete(pointerId));
  canvas.addEventListener('pointermove', (event) => {
    const before = pointers.get(event.pointerId);
    if (before === undefined) return;
    const now = fromMiddle(event);
    if (mayScroll) {
      const [across, along] = now.map((end, axis) => Math.abs(end - before[axis]));
      if (across < Math.max(along, SLOP)) return;
      mayScroll = false;
    }
    const other = [...pointers.values()].find((point) => point !== before);
    pointers.set(event.pointerId, now);
    viewport.pan((now[0] - before[0]) / pointers.size, (now[1] - before[1]) / pointers.size);
    if (other) {
      const reach = ([x, y]: Point): number => Math.hypot(x - other[0], y - other[1]) || 1;
      viewport.zoomBy(reach(now) / reach(before), (now[0] + other[0]) / 2, (now[1] + other[1]) / 2);
    }
    moved();
  });
  canvas.addEventListener('dblclick', (event) => {
    viewport.zoomBy(ZOOM_STEP ** 2, ...fromMiddle(event));
    moved();
  });
  canvas.addEventListener(
    'wheel',
    (event) => {
      // Until the map is clicked, the wheel scrolls the page. A pinch on a trackpad sets ctrlKey.
      if (document.activeElement !== canvas && !event.ctrlKey) return;
      event.preventDefault();
      const distance = Math.max(-50, Math.min(50, event.deltaY));
      viewport.zoomBy(Math.exp(-distance * 0.006), ...fromMiddle(event));
      moved();
    },
    { passive: false },
  );

  const act = (key: string): void => {
    ACTIONS[key]?.(viewport);
    moved();
  };
  canvas.addEventListener('keydown', (event) => {
    if (!ACTIONS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act(event.key);
  });
  for (const button of canvas.parentElement?.querySelectorAll<HTMLButtonElement>('.zoom button') ??
    []) {
    button.addEventListener('click', () => act(button.value));
  }
}
