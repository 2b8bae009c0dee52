// Cutset conditioning: for each state of a window's boundary, keeps every best interior.
// A row goes only when another with its boundary beats it by more than the tie rule allows. No
// optimum holds such a row, since swapping the interior would improve it.
#pragma once

#include "summax/icc/keys.hpp"
#include "summax/icc/row_table.hpp"
#include "summax/optima/comparison.hpp"

namespace summax::icc {

class Conditioning {
 public:
  // Fills `table`, which has its variables, interior, boundary and uncertainty but no rows.
  Conditioning(const Component& component, Table& table, std::size_t expected_rows)
      : component_(component),
        table_(table),
        groups_(component.budget, table.boundary.words(), expected_rows),
        clear_lead_(2 * table.uncertainty.arithmetic() +
                    component.ties.absolute.value_or(2 * table.uncertainty.rounding)) {
    table.words.reserve(expected_rows * table.variables.words());
    table.scores.reserve(expected_rows);
    leaders_.reserve(expected_rows);
    group_of_.reserve(expected_rows);
  }

  // May relabel `row`, so that the rows of a group agree on the boundary bit for bit.
  void offer(Word* row, double score) {
    const Row group = groups_.insert(boundary_(row));
    if (component_.orbits.group().size() > 1)
      table_.variables.transform(row, *boundary_.form().relabelling, row);
    if (group == leaders_.size()) {
      leaders_.push_back(table_.size());
    } else {
      const Tolerance margin = compare(row, score, leaders_[group]);
      if (margin.beaten()) return;
      if (margin.lead > 0) leaders_[group] = table_.size();
    }
    table_.append(row, score);
    group_of_.push_back(group);
  }

  // Rows that came before their group's last leader have yet to face it.
  void finish() {
    Row kept = 0;
    for (Row row = 0; row < table_.size(); ++row) {
      pace_();
      const Row leader = leaders_[group_of_[row]];
      if (row >= leader || !compare(table_.row(row), table_.scores[row], leader).beaten()) {
        group_of_[kept++] = row;
      }
    }
    table_.keep({group_of_.data(), kept});
  }

 private:
  struct Tolerance {
    double lead;
    double tolerance;
    [[nodiscard]] bool beaten() const { return lead < -tolerance; }
  };

  [[nodiscard]] Tolerance compare(const Word* row, double score, Row leader) const {
    const double lead = score - table_.scores[leader];
    return std::abs(lead) > clear_lead_ ? Tolerance{lead, component_.ties.absolute.value_or(0)}
                                        : compare_entries(row, table_.row(leader));
  }

  [[nodiscard]] Tolerance compare_entries(const Word* row, const Word* rival) const {
    Comparison comparison;
    const auto add_factor = [&](const Factor& factor, Var changed) {
      std::size_t ours = 0;
      std::size_t theirs = 0;
      for (const Var variable : factor.scope) {
        const Field& field = component_.packing[variable];
        const std::size_t word = table_.variables.position(field.word);
        // A factor with several changed variables is counted at the lowest.
        if (variable < changed && ((row[word] ^ rival[word]) & field.mask) != 0) return;
        ours = ours * component_.model.states(variable) + field.read(row[word]);
        theirs = theirs * component_.model.states(variable) + field.read(rival[word]);
      }
      comparison.add(factor[ours], factor[theirs], factor.rounding);
    };
    const auto parts = table_.variables.parts();
    for (std::size_t word = 0; word < parts.size(); ++word) {
      if (row[word] == rival[word]) continue;
      const Word changes = (row[word] ^ rival[word]) & table_.interior.mask(parts[word].word);
      component_.packing.for_each({parts[word].word, changes}, [&](Var changed) {
        for (const FactorId id : component_.graph.factors_of(changed)) {
          add_factor(component_.terms[id].factor, changed);
        }
      });
    }
    return {comparison.lead(), component_.ties.absolute.value_or(comparison.tolerance())};
  }

  const Component& component_;
  Table& table_;
  Projection boundary_{component_.orbits, table_.variables, table_.boundary};
  KeyNumbers groups_;
  Metered<Row> leaders_{component_.budget};  // by group: its best row so far
  Metered<Row> group_of_{component_.budget};
  Pacer pace_{&component_.budget};
  double clear_lead_;  // the scores alone decide a lead beyond this
};

}  // namespace summax::icc
