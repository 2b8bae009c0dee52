// Grows a table by another: pairs the rows that agree on the overlap, and conditions the result.
// Pairs stream into the conditioning, so the unconditioned table is never stored.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "summax/icc/conditioning.hpp"
#include "summax/icc/keys.hpp"
#include "summax/icc/row_scorer.hpp"

namespace summax::icc {

class Join {
 public:
  // Scores build on those of `base`, so the larger table should be that one.
  Join(const Component& component, const Table& base, const Table& added)
      : component_(component), base_(base), added_(added) {
    table_.variables = base.variables | added.variables;
    table_.scores.clear();
    share_out_factors();
    index_partners();
  }

  Table run() && {
    Conditioning conditioning(component_, table_, std::max(base_.size(), added_.size()));
    const std::size_t width = table_.variables.words();
    Projection overlap(component_.orbits, base_.variables, overlap_);
    const std::vector<std::size_t> places = places_of(base_);
    std::vector<Word> widened(width);
    std::vector<Word> pair(width);
    for (Row row = 0; row < base_.size(); ++row) {
      const Row key = keys_.find(overlap(base_.row(row)));
      if (key == kNoRow) continue;
      const double base_score = base_.scores[row] + on_base_(base_.row(row));
      widen(base_, row, places, *overlap.form().relabelling, widened.data());
      for (Row partner = first_partner_[key]; partner != kNoRow; partner = next_partner_[partner]) {
        const auto offer = [&] {
          const double score = base_score + partner_scores_[partner] + on_pair_(pair.data());
          if (score > kForbidden) conditioning.offer(pair.data(), score);
        };
        pace_();
        const Word* other = partners_.data() + partner * width;
        if (overlap.form().ambiguous) {
          for_each_alignment(widened.data(), other, pair.data(), offer);
        } else {
          for (std::size_t word = 0; word < width; ++word) pair[word] = widened[word] | other[word];
          offer();
        }
      }
    }
    conditioning.finish();
    return std::move(table_);
  }

 private:
  // Finds the new interior and boundary. A factor that lies within one of the two tables is looked
  // up once for each of its rows, rather than for each pair.
  void share_out_factors() {
    const VariableSet closed =
        component_.enclosed(table_.variables - base_.interior - added_.interior, table_.variables) |
        (added_.interior - base_.interior);
    table_.interior = base_.interior | closed;
    table_.uncertainty = base_.uncertainty;
    const auto share_out = [&](FactorId id, bool counted) {
      const auto scope = component_.terms[id].factor.scope;
      RowScorer& scorer = component_.within(scope, added_.variables)  ? on_added_
                          : component_.within(scope, base_.variables) ? on_base_
                                                                      : on_pair_;
      scorer.add(id, counted);
    };
    const auto touches = [&](FactorId id, const VariableSet& set) {
      return std::ranges::any_of(component_.terms[id].factor.scope, [&](Var variable) {
        return set.contains(component_.packing[variable]);
      });
    };
    std::vector<Var> reached;
    for (const FactorId id : component_.touching(closed)) {
      if (touches(id, base_.interior)) continue;
      const Term& term = component_.terms[id];
      share_out(id, true);
      table_.uncertainty.add(term);
      reached.insert(reached.end(), term.factor.scope.begin(), term.factor.scope.end());
    }
    table_.boundary = (base_.boundary | component_.packing.set_of(reached)) - table_.interior;
    if (!component_.hard) return;
    for (const FactorId id : component_.touching(added_.variables - overlap_ - closed)) {
      const Term& term = component_.terms[id];
      if (term.hard && component_.within(term.factor.scope, table_.variables)) share_out(id, false);
    }
  }

  // Chains the rows of `added_` by their state on the overlap.
  void index_partners() {
    const std::size_t width = table_.variables.words();
    Projection overlap(component_.orbits, added_.variables, overlap_);
    const std::vector<std::size_t> places = places_of(added_);
    partners_.assign(added_.size() * width, 0);
    partner_scores_.resize(added_.size());
    first_partner_.assign(added_.size(), kNoRow);
    next_partner_.resize(added_.size());
    for (Row row = added_.size(); row-- > 0;) {
      const Row key = keys_.insert(overlap(added_.row(row)));
      next_partner_[row] = std::exchange(first_partner_[key], row);
      widen(added_, row, places, *overlap.form().relabelling, partners_.data() + row * width);
      partner_scores_[row] = on_added_(added_.row(row));
    }
  }

  // Where the words of `source`'s rows lie in a joined row.
  [[nodiscard]] std::vector<std::size_t> places_of(const Table& source) const {
    return list_over(source.variables.parts(),
                     [&](auto part) { return table_.variables.position(part.word); });
  }

  static void widen(const Table& source, Row row, std::span<const std::size_t> places,
                    Relabelling relabel, Word* wide) {
    const Word* bits = source.row(row);
    for (std::size_t word = 0; word < places.size(); ++word) {
      wide[places[word]] = relabel(bits[word]) & source.variables.parts()[word].mask;
    }
  }

  // Where the overlap leaves labels unused, two orbits fit together in several ways. Writes a row
  // of each resulting orbit into `pair`, and calls `visit`.
  void for_each_alignment(const Word* ours, const Word* theirs, Word* pair, auto visit) {
    const auto parts = table_.variables.parts();
    if (!whole_) whole_.emplace(component_.orbits, table_.variables, table_.variables);
    KeyNumbers met(component_.budget, parts.size(), component_.orbits.group().size());
    for (const Relabelling& relabel : component_.orbits.group()) {
      Word clashes = 0;
      for (std::size_t word = 0; word < parts.size(); ++word) {
        const Word image = relabel(theirs[word]) & added_.variables.mask(parts[word].word);
        clashes |= (image ^ ours[word]) & overlap_.mask(parts[word].word);
        pair[word] = ours[word] | image;
      }
      const Row fresh = met.size();
      if (clashes == 0 && met.insert((*whole_)(pair)) == fresh) visit();
    }
  }

  const Component& component_;
  const Table& base_;
  const Table& added_;
  Table table_{component_.budget};
  VariableSet overlap_ = base_.variables & added_.variables;
  RowScorer on_base_{component_, base_.variables};
  RowScorer on_added_{component_, added_.variables};
  RowScorer on_pair_{component_, table_.variables};
  KeyNumbers keys_{component_.budget, overlap_.words(), added_.size()};
  // The rows of `added_`, widened, with canonical labels on the overlap.
  Metered<Word> partners_{component_.budget};
  Metered<double> partner_scores_{component_.budget};
  Metered<Row> first_partner_{component_.budget};  // by key
  Metered<Row> next_partner_{component_.budget};
  std::optional<Projection> whole_;
  Pacer pace_{&component_.budget};
};

}  // namespace summax::icc
