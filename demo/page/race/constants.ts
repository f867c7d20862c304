// In a file with no imports, so that the bundler writes these into the loops as literals.

export const WIDTH = 64;
export const WORDS = 24;
export const HEADS = 4;
/** The width of one head. */
export const HEAD = 16;
export const SLOPE = 0.2;
export const DAMPING = 0.85;
export const CENTRES = 16;
export const AXES = 16;
/** PageRank has one number a node, so its graph can be this much larger. */
export const WEB = 8;
