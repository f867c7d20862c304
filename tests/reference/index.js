// A naive implementation of every op, with the library's names and arguments, on plain tensors.
// It shares no code with the library, and is itself checked against the outside cases.

import { cast } from './dtypes.js';
import * as elementwise from './elementwise.js';
import * as indexing from './indexing.js';
import * as order from './order.js';
import * as random from './random.js';
import * as reductions from './reductions.js';
import * as shapes from './shapes.js';
import * as statistics from './statistics.js';
import * as tables from './tables.js';
import * as totals from './totals.js';

const { asFloat, logShareOf, threefry, valuesOf, ...ops } = {
  ...elementwise,
  ...indexing,
  ...order,
  ...random,
  ...reductions,
  ...shapes,
  ...statistics,
  ...tables,
  ...totals,
};

export const reference = { ...ops, cast };
