// Brings a kernel within the device's number of bindings, which may be as low as eight.
import type { Span } from './checks.js';
import { copies } from './commands.js';
import type { Gpu } from './gpu.js';
import { bits, type Kernel, type KernelArray } from './wgsl.js';

/**
 * `kernel`, with `excess` fewer bindings: the smallest of the arrays that it only reads, a word at
 * a time, are first copied into one buffer. Undefined if it has too few such arrays, or if they
 * would not fit in one binding.
 */
export function packArrays(
  gpu: Gpu,
  kernel: Kernel,
  excess: number,
  scratch: (bytes: number) => Span,
): Kernel | undefined {
  const chosen = Object.entries(kernel.arrays)
    .flatMap(([name, array]) => {
      const isPackable =
        array && typeof array.data !== 'number' && array.bytes <= 4 && !array.writes;
      return isPackable ? [{ name, array, span: array.data as Span }] : [];
    })
    .sort((a, b) => a.span.bytes - b.span.bytes)
    .slice(0, excess + 1);
  const bytes = chosen.reduce((sum, { span }) => sum + span.bytes, 0);
  if (chosen.length <= excess || bytes > gpu.largestBinding) return undefined;
  const pack = scratch(bytes);
  const arrays: Record<string, KernelArray | undefined> = { ...kernel.arrays, pack: bits(pack) };
  let offset = 0;
  for (const { name, array, span } of chosen) {
    gpu.batch.commands.push(...copies(span.buffer, pack.buffer, span.bytes, offset));
    arrays[name] = { ...array, data: offset / 4, isPacked: true };
    offset += span.bytes;
  }
  return { ...kernel, arrays };
}
