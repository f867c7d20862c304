// Shares runs of terms, such as a matrix's rows, among threads, so that neighbouring threads read
// neighbouring words. A team is a power of two of a workgroup's threads. It takes one part of one
// run, and its members take that part's terms in turn.
//
// If a run's terms are adjacent in memory, so are a team's members. If instead adjacent terms belong
// to adjacent runs, as in a matrix's columns, the teams of a workgroup interleave.
import type { Job } from '../job.js';
import type { Plan } from '../plan.js';
import { wgsl } from '../text.js';
import { type Kernel, type Lanes, lanesFor, workgroupSize } from '../wgsl.js';

/** Sizes here count items: what a thread loads at once, which is `lanes` elements. */
export interface Runs {
  readonly runs: number;
  readonly length: number;
  /** Whether a run's items are adjacent. An item's lanes are then of one run, and else of four. */
  readonly contiguous: boolean;
  readonly lanes: Lanes;
  /** How many runs lie side by side, if they are not contiguous. By default all do. */
  readonly adjacent?: number;
}

/** The runs along the middle axis of `split`. Item `k` of run `o` is at {@link itemOfRun}. */
export function runsAlong([outer, length, inner]: Plan['split']): Required<Runs> {
  const contiguous = inner === 1;
  const lanes = lanesFor(contiguous ? length : inner);
  const adjacent = contiguous ? 1 : inner / lanes;
  const items = contiguous ? length / lanes : length;
  return { runs: outer * adjacent, length: items, contiguous, lanes, adjacent };
}

export const itemOfRun = '((o / p.adjacent * p.length + k) * p.adjacent + o % p.adjacent)';

export interface Teams extends Required<Runs> {
  /** The number of members, and the distance between their values of `localId`. */
  readonly team: number;
  readonly spacing: number;
  /** Each run is cut into `parts`, of which each member takes up to `turns` items. */
  readonly parts: number;
  readonly turns: number;
}

/** This many threads keep a device busy, so runs are cut into parts only while there are fewer. */
const threadsWanted = 2 ** 16;
/** A run is not worth a second dispatch unless a member would have more turns than this. */
const turnsWorthCutting = 64;
const leastTurnsOfPart = 16;
const mostTurns = 4096;

const powerOfTwoFrom = (least: number): number => 2 ** Math.ceil(Math.log2(Math.max(least, 1)));

function teamSize({ length, contiguous, lanes, adjacent }: Required<Runs>): number {
  // Up to 32 threads side by side each have a run of their own.
  if (!contiguous) {
    const most = workgroupSize / Math.min(powerOfTwoFrom(adjacent), 32);
    return Math.min(powerOfTwoFrom(length / 16), most);
  }
  if (length * lanes <= 4) return 1;
  // Eight members read a whole cache line at once. Beyond that, four turns each save exchanges.
  return powerOfTwoFrom(Math.max(Math.min(length, 8), length / 4));
}

export function teamsFor(given: Runs, largest = workgroupSize): Teams {
  const { runs, length, contiguous, lanes, adjacent = runs } = given;
  const layout = { runs, length, contiguous, lanes, adjacent };
  const team = Math.min(teamSize(layout), largest);
  const whole = Math.ceil(length / team);
  const partsWanted = whole > turnsWorthCutting ? Math.ceil(threadsWanted / (runs * team)) : 1;
  const turns = Math.min(
    mostTurns,
    whole,
    Math.max(leastTurnsOfPart, Math.ceil(whole / partsWanted)),
  );
  const parts = Math.ceil(whole / turns) || 1;
  return { ...layout, team, spacing: contiguous ? 1 : workgroupSize / team, parts, turns };
}

/**
 * Declares `exchange(localId, distance, message)`, which gives the `message` of the thread whose
 * `localId` differs by the bit `distance`. Within a subgroup that is a shuffle, and beyond one it
 * goes through workgroup memory. The values are the same either way.
 */
function exchangeOf(subgroups: boolean): string {
  const shuffle =
    'if (distance < p.subgroupSize) { return subgroupShuffleXor(message, distance); }';
  return wgsl`
var<workgroup> exchanged: array<Message, ${workgroupSize}>;
fn exchange(localId: u32, distance: u32, message: Message) -> Message {
  ${subgroups ? shuffle : ''}
  exchanged[localId] = message;
  workgroupBarrier();
  let other = exchanged[localId ^ distance];
  workgroupBarrier();
  return other;
}`;
}

/** The head of a WGSL loop over each `distance` at which a team's members exchange. */
export const eachDistance =
  'for (var distance = p.spacing; distance < p.spacing * p.team; distance *= 2)';

/**
 * Launches a team for each part of each run. Its members may exchange values of the type `Message`,
 * which the kernel declares. The body sees these:
 * - `o`, the run, and `slot`, the number of the team. Teams are in the order of their items.
 * - `first`, the member's first item. Its others follow `p.team` apart, up to `end`.
 * - `isReal`, which is false in the teams that only fill up the last workgroup, and `member`.
 */
export function launchTeams(
  job: Job,
  teams: Teams,
  kernel: Omit<Kernel, 'threads'> & { readonly passes?: number },
): void {
  const { subgroupSize } = job.gpu;
  const { arrays, declarations = '', passes = 1 } = kernel;
  const slots = teams.runs * teams.parts;
  job.launch({
    ...kernel,
    threads: slots * teams.team,
    work: passes * teams.turns * Object.keys(arrays).length,
    cooperative: true,
    subgroups: subgroupSize > 1,
    params: { ...kernel.params, ...teams, slots, subgroupSize },
    declarations: wgsl`${declarations}${exchangeOf(subgroupSize > 1)}`,
    body: wgsl`
      let member = localId / p.spacing % p.team;
      let teamInGroup = select(localId % p.spacing, localId / p.team, p.contiguous == 1);
      let wanted = group * (${workgroupSize} / p.team) + teamInGroup;
      let isReal = wanted < p.slots;
      let slot = min(wanted, p.slots - 1);
      let o = select(slot % p.runs, slot / p.parts, p.contiguous == 1);
      let part = select(slot / p.runs, slot % p.parts, p.contiguous == 1);
      let first = part * p.turns * p.team + member;
      let end = min(p.length, (part + 1) * p.turns * p.team);
      ${kernel.body}`,
  });
}
