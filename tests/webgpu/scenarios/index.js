// What is particular to WebGPU, by topic and title.

import { accuracy } from './accuracy.js';
import { columns } from './columns.js';
import { compiled } from './compiled.js';
import { deferredErrors } from './deferred-errors.js';
import { dense } from './dense.js';
import { exactNumbers } from './exact-numbers.js';
import { faults } from './faults.js';
import { inAndOut } from './in-and-out.js';
import { integerTotals } from './integer-totals.js';
import { interop } from './interop.js';
import { jobs } from './jobs.js';
import { launches } from './launches.js';
import { limits } from './limits.js';
import { placement } from './placement.js';
import { regions } from './regions.js';
import { resources } from './resources.js';
import { scatters } from './scatters.js';
import { sorting } from './sorting.js';
import { specialValues } from './special-values.js';
import { training } from './training.js';

export const SCENARIOS = {
  placement,
  scatters,
  sorting,
  compiled,
  regions,
  training,
  jobs,
  accuracy,
  columns,
  'teams and tiles': dense,
  'special values': specialValues,
  'deferred errors': deferredErrors,
  'exact numbers': exactNumbers,
  'integer totals': integerTotals,
  'data in and out': inAndOut,
  "other code's buffers": interop,
  limits,
  launches,
  resources,
  faults,
};
