// The events of the race: which of the benchmark's jobs they are, and what the page says of them.
import { type Job, narrowJobs, type Sizes, wideJobs } from 'demo:benchmark';
import { formatCount as count } from '../shared/format.js';

/** As shares of the benchmark's sizes. */
export const SIZES = { Large: 1, Small: 1 / 16 };

interface RaceEvent {
  rows: 'narrow' | 'wide';
  /** The benchmark's name for the job. */
  kind: string;
  describe(sizes: Sizes): string;
}

export const EVENTS = {
  Heatmap: {
    rows: 'narrow',
    kind: 'density',
    describe: (job) => `${count(job.count)} weighted points, ${job.side}² bins`,
  },
  Variance: {
    rows: 'narrow',
    kind: 'groupVariance',
    describe: (job) => `${count(job.count)} values in ${count(job.groups)} groups`,
  },
  Springs: {
    rows: 'narrow',
    kind: 'springs',
    describe: (job) => `Forces along ${count(job.edges)} edges in 2-D`,
  },
  PageRank: {
    rows: 'narrow',
    kind: 'pageRankSteps',
    describe: (job) => `Three steps over ${count(job.edges)} links`,
  },
  Sentences: {
    rows: 'wide',
    kind: 'sentences',
    describe: (job) => `${count(job.count)} of up to ${job.length} words, pooled and normalised`,
  },
  Attention: {
    rows: 'wide',
    kind: 'attention',
    describe: (job) => `A graph layer: ${count(job.nodes)} nodes, ${job.heads} heads`,
  },
  Links: {
    rows: 'wide',
    kind: 'edgeDots',
    describe: (job) => `Dot products of ${count(job.edges)} pairs of rows`,
  },
  'k-means': {
    rows: 'wide',
    kind: 'kMeans',
    describe: (job) => `One step: ${job.centres} centres in ${job.width} dimensions`,
  },
} satisfies Record<string, RaceEvent>;

export type EventName = keyof typeof EVENTS;

export const EVENT_NAMES = Object.keys(EVENTS) as EventName[];

export function jobOf(event: EventName, size: number): Job {
  const scale = (standard: number): number => Math.round(standard * size);
  const jobs = [...narrowJobs(scale), ...wideJobs(scale, (width) => width)];
  const job = jobs.find(({ options }) => options.kind === EVENTS[event].kind);
  if (job === undefined) throw new Error(`The benchmark has no job for ${event}`);
  return job;
}

export const describe = (event: EventName, size: number): string =>
  EVENTS[event].describe(jobOf(event, size).options);
