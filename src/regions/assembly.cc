#include "regions/assembly.h"

#include <algorithm>

namespace strew {

using enum Action;

TermId Assembly::Add(const Formula& formula, TermId result, std::span<const Source> sources) {
  Array<TermId> ids;
  for (Term term : formula.terms) {
    for (TermId& source : term.sources) source = source == kNoTerm ? kNoTerm : ids[source];
    if (term.action == kInput) {
      const Source& source = sources[term.input];
      term.input = source.input;
      ids.push_back(source.term != kNoTerm ? source.term : Intern(term));
      continue;
    }
    if (term.action == kScatter) {
      term.sources[0] = Intern(StoreOf(term.sources[0]));
      term.sources[1] = Intern(StoreOf(term.sources[1]));
    }
    ids.push_back(term.IsSink() ? whole_.Add(term) : Intern(AsDot(term)));
  }
  return ids[result];
}

TermId Assembly::Intern(const Term& term) {
  const auto found = std::ranges::find(whole_.terms, term);
  if (found == whole_.terms.end()) return whole_.Add(term);
  return static_cast<TermId>(found - whole_.terms.begin());
}

// The sum of a product along a row reads its factors where they lie, and so they need be neither
// gathered nor repeated. Any other term stays as it is.
Term Assembly::AsDot(const Term& sum) {
  const bool sums_rows =
      sum.action == kReduce && sum.reduce == Reduce::kSum && sum.split.inner == 1;
  if (!sums_rows || sum.split.length < 4) return sum;
  const Term product = whole_[sum.sources[0]];
  if (product.action != kMap || product.kernel != BinaryKernel(Binary::kMul, sum.dtype)) return sum;
  Term dot = sum;
  dot.action = kDot;
  ReadAsTable(product.sources[0], sum, dot.sources);
  ReadAsTable(product.sources[1], sum, dot.sources + 2);
  return dot;
}

void Assembly::ReadAsTable(TermId factor, const Term& sum, TermId* table_and_rows) {
  const Term term = whole_[factor];
  const size_t length = sum.split.length;
  if (term.action == kPick && term.size == term.rows * length &&
      whole_[term.sources[1]].bounds != Bounds::kSkip) {
    std::copy_n(term.sources, 2, table_and_rows);
    return;
  }
  Term pattern{kPattern, DType::kUint32, sum.size, sum.rows};
  pattern.split = {0, 1, 1};
  const bool repeats = term.action == kTile || term.action == kRepeat;
  const size_t period = term.action == kRepeat ? term.split.inner : term.size / term.rows;
  if (repeats && period % length == 0) {
    pattern.split = {0, term.action == kTile ? term.rows : term.split.length, period / length};
    factor = term.sources[0];
  }
  table_and_rows[0] = factor;
  table_and_rows[1] = Intern(pattern);
}

Term Assembly::StoreOf(TermId term) const {
  Term store{kStore, whole_[term].dtype, whole_[term].size, whole_[term].rows};
  store.sources[0] = term;
  return store;
}

void Assembly::Store(TermId term, int32_t output) {
  if (!whole_[term].IsSink()) term = whole_.Add(StoreOf(term));
  whole_.terms[term].output = output;
}

}  // namespace strew
