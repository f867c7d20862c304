// What is particular to WebGPU, by topic and title.

import { accuracy } from './accuracy.js';
import { columns } from './columns.js';
import { compiled } from './compiled.js';
import { deferredErrors } from './deferred-errors.js';
import { exactNumbers } from './exact-numbers.js';
import { faults } from './faults.js';
import { inAndOut } from './in-and-out.js';
import { integerTotals } from './integer-totals.js';
import { interop } from './interop.js';
import { jobs } from './jobs.js';
import { limits } from './limits.js';
import { placement } from './placement.js';
import { resources } from './resources.js';
import { scatters } from './scatters.js';
import { specialValues } from './special-values.js';
import { training } from './training.js';

export const SCENARIOS = {
  placement,
  scatters,
  compiled,
  training,
  jobs,
  accuracy,
  columns,
  'special values': specialValues,
  'deferred errors': deferredErrors,
  'exact numbers': exactNumbers,
  'integer totals': integerTotals,
  'data in and out': inAndOut,
  "other code's buffers": interop,
  limits,
  resources,
  faults,
};
