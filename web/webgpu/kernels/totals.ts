// The running totals of a reduction, and how a team (see team.ts) joins those of its members. The
// order of all joins follows from the shapes alone, so results repeat exactly.
import { printedOnce, wgsl } from '../text.js';
import { combine, type Lanes, type Scalar, vectorOf } from '../wgsl.js';
import { exactSums } from './exact-sum.js';
import { eachDistance, type Runs } from './team.js';

/**
 * A `Total` has a `value`, and some have an `extra` too: the rounding error of a sum of floats, or
 * the position of the value that `'argmax'` has found. A `'wide'` total is a sum of wide integers.
 */
export type Reducer = 'sum' | 'min' | 'max' | 'argmax' | 'wide';

export function hasExtra(reducer: Reducer, scalar: Scalar): boolean {
  return reducer === 'argmax' || (reducer === 'sum' && scalar === 'f32');
}

/** Whether the four lanes of a total are of one run, so that they are joined in the end. */
export const foldsLanes = ({ contiguous, lanes }: Runs): boolean => contiguous && lanes > 1;

const isOneWord = (lanes: Lanes, folds: boolean): boolean => folds || lanes === 1;

/**
 * Declares `Total`, whose fields have the type `V`. `wordsOf(v)` and `fromWords(words)` convert a
 * field to and from `Words`, the form in which it is exchanged and stored. If the lanes are folded,
 * they are all equal by then, and one word serves.
 */
export const totalType = printedOnce((scalar: Scalar, lanes: Lanes, folds: boolean) => {
  const raw = vectorOf('u32', lanes);
  return `
alias V = ${vectorOf(scalar, lanes)};
alias Words = ${folds ? 'u32' : raw};
alias Message = ${isOneWord(lanes, folds) ? 'vec2u' : raw};
struct Total { value: V, extra: V }
fn wordsOf(v: V) -> Words { return bitcast<Words>(v${folds ? '.x' : ''}); }
fn fromWords(words: Words) -> V { return bitcast<V>(${raw}(words)); }
${scalar === 'f32' ? exactSums(lanes) : ''}`;
});

function joinBody(reducer: Reducer, scalar: Scalar, lanes: Lanes): string {
  if (reducer === 'wide') return 'return Total(wide_sum(a.value, b.value), V());';
  if (reducer === 'argmax') {
    return `
      let wins = (b.value > a.value) | ((b.value == a.value) & (b.extra < a.extra));
      return Total(select(a.value, b.value, wins), select(a.extra, b.extra, wins));`;
  }
  if (!hasExtra(reducer, scalar)) {
    return `return Total(${combine(reducer, scalar, lanes, 'a.value', 'b.value')}, V());`;
  }
  return `
    var sum = a.value;
    var residual = a.extra + b.extra;
    addTo(&sum, &residual, b.value);
    return Total(sum, residual);`;
}

/**
 * Declares, with the reducer's name for `R`:
 * - `join_R(a, b)`.
 * - `partner_R(localId, distance, own)`, which exchanges totals with another member.
 * - `team_R(localId, own)`, which gives every member the total of the whole team.
 */
export const joins = printedOnce(
  (reducer: Reducer, scalar: Scalar, lanes: Lanes, folds: boolean) => {
    const exchanged = (field: string): string =>
      `fromWords(exchange(localId, distance, wordsOf(own.${field})))`;
    // Fields of one word each go in a single message.
    const partner = isOneWord(lanes, folds)
      ? `let both = exchange(localId, distance, vec2(wordsOf(own.value), wordsOf(own.extra)));
          return Total(fromWords(both.x), fromWords(both.y));`
      : `return Total(${exchanged('value')}, ${hasExtra(reducer, scalar) ? exchanged('extra') : 'V()'});`;
    const fold = (lanes: string): string =>
      `whole = join_${reducer}(whole, Total(whole.value.${lanes}, whole.extra.${lanes}));`;
    return `
fn join_${reducer}(a: Total, b: Total) -> Total { ${joinBody(reducer, scalar, lanes)} }
fn partner_${reducer}(localId: u32, distance: u32, own: Total) -> Total { ${partner} }
fn team_${reducer}(localId: u32, own: Total) -> Total {
  var whole = own;
  ${folds ? fold('yxwz') + fold('zwxy') : ''}
  ${eachDistance} { whole = join_${reducer}(whole, partner_${reducer}(localId, distance, whole)); }
  return whole;
}`;
  },
);

/**
 * WGSL that declares `name` as the total of the team's part. `term` and `extra` are expressions for
 * the fields of item `k`.
 */
export function teamTotal(name: string, reducer: Reducer, term: string, extra = 'V()'): string {
  const next = wgsl`Total(V(${term}), ${extra})`;
  // An extreme has no neutral value that every device handles, but may take an item twice.
  const isSum = reducer === 'sum' || reducer === 'wide';
  return wgsl`
    var ${name} = Total();
    ${isSum ? '' : wgsl`{ let k = min(first, end - 1); ${name} = ${next}; }`}
    for (var k = first${isSum ? '' : ' + p.team'}; k < end; k += p.team) {
      ${name} = join_${reducer}(${name}, ${next});
    }
    ${name} = team_${reducer}(localId, ${name});`;
}
