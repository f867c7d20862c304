// The results as Markdown, for the clipboard.
import { formatRatio, formatTime } from '../shared/format.js';
import { type Machine, notesOn } from '../shared/machine.js';
import type { Contender, Result } from './contenders.js';
import { describe, type EventName } from './events.js';

export type Results = Map<EventName, (Result | undefined)[]>;

const row = (cells: string[]): string => `| ${cells.join(' | ')} |`;

function cellFor(result: Result | undefined, loop: Result | undefined): string {
  if (result === undefined) return 'not run';
  if (result instanceof Error) return `failed: ${result.message}`;
  const ratio = typeof loop === 'number' ? ` (${formatRatio(loop / result)})` : '';
  return formatTime(result) + ratio;
}

export function toMarkdown(
  results: Results,
  size: number,
  contenders: Contender[],
  machine: Machine,
): string {
  const { threads, webgpu } = machine;
  const heads = ['Job', 'Size', ...contenders.map(({ label }) => label)];
  const rows = Array.from(results, ([event, times]) => [
    event,
    describe(event, size),
    ...contenders.map((_, at) => cellFor(times[at], times[0])),
  ]);
  return [
    ...[heads, heads.map(() => '---'), ...rows].map(row),
    '',
    'Median time for a call, and speed as a multiple of the loop. Timed results agree with the loop’s.',
    `Threads: ${threads.summary}. WebGPU: ${webgpu.summary}. ${notesOn(threads, webgpu)}`.trim(),
    `Browser: ${navigator.userAgent}`,
  ].join('\n');
}
