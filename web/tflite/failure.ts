import { type Damaged, damagedAs } from '../models/damage.js';

/** The name that this loader's errors start with. */
export const op = 'loadTflite';

export const damaged: Damaged = damagedAs(op, 'TFLite');
