// Joins formulas into a region.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "regions/formula.h"

namespace strew {

class Assembly {
 public:
  // What an op's input is to the region: one of its terms, or else one of its inputs.
  struct Source {
    TermId term = kNoTerm;
    int32_t input = -1;
  };

  // Gives the term of `result`.
  TermId Add(const Formula& formula, TermId result, std::span<const Source> sources);
  // Every sink needs this, since it cannot be read.
  void Store(TermId term, int32_t output);

  std::span<const Term> terms() const { return whole_.terms; }

 private:
  // Equal terms are computed once.
  TermId Intern(const Term& term);
  Term AsDot(const Term& sum);
  void ReadAsTable(TermId factor, const Term& sum, TermId* table_and_rows);
  Term StoreOf(TermId term) const;

  Formula whole_;
};

}  // namespace strew
