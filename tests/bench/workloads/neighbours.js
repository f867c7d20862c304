// Builders for the neighbours of each of many 3-D points, which are spread evenly or in clumps.

/** Coordinates are multiples of this, so that squared distances between neighbours are exact. */
const STEP = 2 ** -15;
const CLUMPS = 20;

function pointsOf(source, count, spread) {
  const centres = source.floats([CLUMPS, 3], (draw) => draw).data;
  const bell = () => source.next() + source.next() + source.next() + source.next() - 2;
  const points = source.floats([count, 3], (draw) => draw);
  for (let at = 0; at < points.data.length; at++) {
    const clump = Math.floor(at / 3) % CLUMPS;
    const value =
      spread === 'even' ? points.data[at] : centres[3 * clump + (at % 3)] + bell() / (6 + clump);
    points.data[at] = Math.round(value / STEP) * STEP;
  }
  return { data: { points } };
}

export const nearestPoints = (k, count, spread) => ({
  op: 'nearestPoints',
  name: `nearest ${k} of each of ${count} points, ${spread}`,
  options: { k },
  outputs: ['values', 'indices'],
  streams: false,
  make: (source) => pointsOf(source, count, spread),
});

/** The radius gives a point about `neighbours`. */
export function radiusGraph(neighbours, count, spread) {
  const density = count * (spread === 'even' ? 1 : 25);
  const radius = Math.cbrt(neighbours / density / ((4 / 3) * Math.PI));
  return {
    op: 'radiusGraph',
    name: `radius graph of ${count} points, ${spread}, about ${neighbours} neighbours each`,
    options: { radius: Math.fround(radius) },
    outputs: ['from', 'to', 'values'],
    streams: false,
    make: (source) => pointsOf(source, count, spread),
  };
}
