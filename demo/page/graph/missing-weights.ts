// The request for a model's weights. Only its words cross from the worker, so they identify it.
import { formatFew, messageOf } from '../shared/format.js';

/** `mistaken` is a file that was given in their place. */
export function missingWeights(names: string[], mistaken: string | undefined): Error {
  const where = `${formatFew(names)}${mistaken ? `, not in ${mistaken}` : ''}`;
  const them = names.length > 1 ? 'those files' : 'that file';
  return new Error(`its weights are in ${where}. Drop or open ${them} too.`);
}

export const badWeights = (fault: string): Error =>
  new Error(`${fault}. Drop or open the right file of weights.`);

export const wantsWeights = (error: unknown): boolean =>
  /\. Drop or open (th\w+ files? too|the right file of weights)\.$/.test(messageOf(error));
