// Lets a kernel report the first bad value that it finds, such as an index out of range, in the
// dispatch that finds it.
//
// Workgroups cannot wait for each other, so none knows that its find is the first. Instead the
// value is cut into pieces, and each piece goes into a word of the flag, below a rank that is
// greater for an earlier position. Under `atomicMax`, every word then ends up with its piece of the
// first bad value.
import { StrewError } from '../../errors.js';
import type { Span } from '../checks.js';
import type { Describe, FlagCheck, Job } from '../job.js';

/** A list of `count` values that a kernel checks. Each is reported as one to three `words`. */
export interface Watched {
  readonly count: number;
  readonly words: number;
  readonly describe: Describe;
}

/** The flag's first word has a bit for each list, which is set if the list has a bad value. */
export const mostWatched = 32;

/** `start` is the list's entry in `starts`, and `count` and `words` are as it was watched. */
export const reportBadValue = `
fn reportBadValue(list: u32, start: u32, count: u32, words: u32, position: u32, value: vec3u) {
  let room = countLeadingZeros(count);
  let rank = (count - position) << room;
  if ((atomicLoad(&atomics[start]) >> room) > count - position) { return; }
  atomicOr(&atomics[0], 1u << list);
  var at = start;
  for (var word = 0u; word < words; word++) {
    for (var bit = 0u; bit < 32; bit += room) {
      raise(at, rank | extractBits(value[word], bit, room));
      at++;
    }
  }
}`;

const piecesPerWord = (count: number): number => Math.ceil(32 / Math.clz32(count));

/** The position and the value that `pieces` hold. */
function reported(pieces: Uint32Array, { count, words }: Watched): Parameters<Describe> {
  const [room, each] = [Math.clz32(count), piecesPerWord(count)];
  const [low = 0, high = 0, third = 0] = Array.from({ length: words }, (_, word) =>
    pieces
      .subarray(word * each, (word + 1) * each)
      .reduceRight((value, piece) => value * 2 ** room + (piece % 2 ** room), 0),
  );
  return [count - ((pieces[0] as number) >>> room), low, high, third];
}

/**
 * One flag for a kernel to bind, and the word at which each list's pieces start. `checks` makes a
 * check for each list; call it if the kernel is launched.
 */
export function watchValues(
  job: Job,
  lists: readonly Watched[],
): { flag: Span; starts: number[]; checks(): FlagCheck[] } {
  let length = 1;
  const starts = lists.map(({ count, words }) => {
    if (count >= 2 ** 31) {
      const limit = 'but WebGPU checks fewer than 2147483648 at once; split them';
      throw new StrewError('memory', `${job.op}: it has ${count} indices, ${limit}`);
    }
    const start = length;
    length += words * piecesPerWord(count);
    return start;
  });
  const flag = job.newFlag(length);
  const checks = () =>
    lists.map((list, at) =>
      job.watchFlag(lists.length > 1 ? { ...flag, mask: 2 ** at } : flag, 'index', (words) =>
        list.describe(...reported(words.subarray(starts[at]), list)),
      ),
    );
  return { flag, starts, checks };
}
