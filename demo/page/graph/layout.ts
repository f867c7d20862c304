// Places boxes in layers, each just above its first reader, with room for the wires that pass by.
import type { Box } from './diagrams.js';

const LAYER_PITCH = 70;
const GAP = 12;
const SWEEPS = 4;
export const BOX_HEIGHT = 40;

/** A box, or with none a wire's passage through a layer. `x` is its middle and `y` its top. */
export interface Spot {
  box?: Box;
  width: number;
  x: number;
  y: number;
  above: Spot[];
  below: Spot[];
}

export interface Layout {
  spots: Spot[];
  /** From a box, through any passages, to a box. */
  wires: Spot[][];
  width: number;
  height: number;
}

const middleOf = (spots: Spot[]): number => spots.reduce((sum, { x }) => sum + x, 0) / spots.length;

/** Moves each spot as near to the middle of its neighbours as it can be without overlap. */
function settle(layer: Spot[], side: 'above' | 'below'): void {
  const wishes = layer
    .map((spot) => ({ spot, x: spot[side].length > 0 ? middleOf(spot[side]) : spot.x }))
    .sort((a, b) => a.x - b.x || a.spot.x - b.spot.x);
  let [edge, drift] = [-Infinity, 0];
  for (const { spot, x } of wishes) {
    spot.x = Math.max(x, edge + spot.width / 2);
    edge = spot.x + spot.width / 2 + GAP;
    drift += (spot.x - x) / layer.length;
  }
  for (const spot of layer) spot.x -= drift;
}

/** `boxes` must list each box after those that it reads. */
export function layOut(boxes: Box[], widthOf: (box: Box) => number): Layout {
  const makers = new Map(boxes.flatMap((box) => box.outputs.map((name) => [name, box])));
  const sourcesOf = (box: Box): Set<Box> => new Set(box.inputs.flatMap((n) => makers.get(n) ?? []));
  const heights = new Map<Box, number>();
  const heightOf = (box: Box): number => heights.get(box) ?? 0;
  for (const box of boxes.toReversed()) {
    for (const source of sourcesOf(box)) {
      heights.set(source, Math.max(heightOf(source), heightOf(box) + 1));
    }
  }

  const top = Math.max(0, ...heights.values());
  const layers = Array.from({ length: top + 1 }, (): Spot[] => []);
  const addSpot = (height: number, box?: Box): Spot => {
    const layer = layers[top - height];
    const y = (top - height) * LAYER_PITCH;
    layer.push({ box, width: box ? widthOf(box) : 0, x: layer.length, y, above: [], below: [] });
    return layer[layer.length - 1];
  };
  const spotOf = new Map(boxes.map((box) => [box, addSpot(heightOf(box), box)]));
  const wires = boxes.flatMap((box) =>
    Array.from(sourcesOf(box), (source) => {
      const wire = [spotOf.get(source) as Spot];
      for (let height = heightOf(source) - 1; height >= heightOf(box); height--) {
        const next = height > heightOf(box) ? addSpot(height) : (spotOf.get(box) as Spot);
        wire[wire.length - 1].below.push(next);
        next.above.push(wire[wire.length - 1]);
        wire.push(next);
      }
      return wire;
    }),
  );

  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const layer of layers) settle(layer, 'above');
    for (const layer of layers.toReversed()) settle(layer, 'below');
  }
  const spots = layers.flat();
  const left = spots.reduce((least, { x, width }) => Math.min(least, x - width / 2), Infinity);
  for (const spot of spots) spot.x -= left;
  const width = spots.reduce((most, { x, width }) => Math.max(most, x + width / 2), 0);
  return { spots, wires, width, height: top * LAYER_PITCH + BOX_HEIGHT };
}
