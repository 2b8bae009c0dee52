// Closes a certificate by solving exactly its islands, where it is not strictly arc consistent.
// An island is an interior of free variables, with every term and cycle that touches the interior.
// The other variables of those terms are its boundary. If no assignment of the island that moves
// the boundary is as good as the best that holds it, then every optimum holds it, since leaving the
// strict states only loses elsewhere. Otherwise the interior takes in the boundary variables that
// moved, and is solved afresh.
#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <span>
#include <vector>

#include "summax/dual/certificate.hpp"
#include "summax/model/condition.hpp"
#include "summax/search/neighbourhoods.hpp"

namespace summax {

class Islands {
 public:
  // `assignment` is the one that `certificate` judged. It gives up on
  // an island of more than `largest` variables, boundary included.
  Islands(const Dual& dual, const Certificate& certificate, Assignment assignment, const Goal& goal,
          std::size_t largest, Budget& budget)
      : dual_(dual),
        certificate_(certificate),
        goal_(goal),
        largest_(largest),
        budget_(budget),
        assignment_(std::move(assignment)),
        in_interior_(assignment_.size(), 0),
        owners_(terms_.count(), kNoVar) {
    grow(certificate.not_strict());
  }

  [[nodiscard]] const Assignment& assignment() const { return assignment_; }
  // False once an island is so large that it is no easier than the whole model.
  [[nodiscard]] bool worthwhile() const { return !too_large_; }

  [[nodiscard]] std::size_t open_count() const {
    return std::ranges::count_if(islands_, [](const auto& entry) { return !entry.second.closed; });
  }

  // Solves and grows until `solver` gives up, or every island is closed, which it reports.
  bool close(const Subsolver& solver) {
    if (impossible()) return false;
    for (auto& [root, island] : islands_) island.tried = island.closed;
    while (true) {
      std::vector<Island*> open;
      for (auto& [root, island] : islands_) {
        if (!island.tried) open.push_back(&island);
      }
      if (open.empty()) break;
      std::ranges::stable_sort(open, std::greater{},
                               [](Island* one) { return one->interior.size(); });
      parallel_for(budget_, open.size(), [&](std::size_t at) {
        const std::vector<Var>& interior = open[at]->interior;
        if (interior.size() > largest_ || variables_of(terms_around(interior)).size() > largest_)
          too_large_ = true;
      });
      if (too_large_) return false;
      // No interior is on another's boundary, so the tasks write and read apart.
      const auto size_of = [&](std::size_t at) {
        return kIslandPerInterior * open[at]->interior.size();
      };
      solver.solve_all(dual_.model(), open.size(), size_of, budget_,
                       [&](std::size_t at, Budget& own) { attempt(*open[at], solver, own); });
      if (impossible()) return false;
      grow(union_over(open, [](Island* one) { return std::span(one->moved); }));
    }
    return open_count() == 0;
  }

  // True if some table or island has no possible assignment, whatever its boundary.
  [[nodiscard]] bool impossible() const {
    return certificate_.bound().value == kForbidden ||
           std::ranges::any_of(islands_, [](const auto& one) { return one.second.impossible; });
  }
  // No assignment beats assignment(), where that is possible, by more than this.
  [[nodiscard]] double excess() const {
    return sum_over(islands_, [](const auto& one) { return one.second.excess; });
  }

  // Once closed, and if the goal is all of them.
  [[nodiscard]] DecisionGraph optima() const {
    DecisionGraph graph;
    const auto roots = list_over(islands_, [&](const auto& one) {
      return graph.graft_over(one.second.optima, one.second.interior);
    });
    graph.close_root(roots, std::ssize(assignment_), [&](Var variable) {
      return in_interior_[variable] == 0 ? assignment_[variable] : kNoState;
    });
    return graph;
  }

 private:
  struct Island {
    std::vector<Var> interior;
    DecisionGraph optima{};
    std::vector<Var> moved{};
    double excess = kInfinity;
    bool tried = false;
    bool closed = false;
    bool impossible = false;
  };

  void for_each_term_around(Var variable, auto visit) const {
    for (const Slot slot : terms_.slots(variable)) {
      visit(slot.term);
      for (const CycleId id : dual_.cycles_through(slot.term)) {
        for (const Term term : dual_.cycle(id).terms()) visit(term);
      }
    }
  }

  // Interiors that share a term are one island. What was known of an island is void once it grows.
  void grow(std::span<const Var> variables) {
    for (const Var variable : variables) {
      if (std::exchange(in_interior_[variable], 1) != 0) continue;
      interior_.push_back(variable);
      for_each_term_around(variable, [&](Term term) {
        if (owners_[term] == kNoVar) owners_[term] = variable;
        sets_.join(owners_[term], variable);
      });
      if (interior_.size() % 1024 == 0) budget_.check();
    }
    std::ranges::sort(interior_);
    std::map<Var, Island> grown;
    for (const Var variable : interior_) grown[sets_.find(variable)].interior.push_back(variable);
    for (auto& [root, island] : grown) {
      const auto old = islands_.find(root);
      if (old != islands_.end() && old->second.interior == island.interior)
        island = std::move(old->second);
    }
    islands_ = std::move(grown);
  }

  void attempt(Island& island, const Subsolver& solver, Budget& own) {
    own.check();
    island.tried = true;
    island.moved.clear();
    const std::vector<Term> terms = terms_around(island.interior);
    const std::vector<Var> variables = variables_of(terms);

    const Model inside = extract(terms_.graph(), island.interior, assignment_, &own);
    OptimaResult held = solver.solve(inside, states_of(island.interior, assignment_), goal_, own);
    adopt(island.interior, held.best, assignment_);
    if (!held.best.proved()) return;
    island.optima = std::move(held.optima);

    const Assignment ours = states_of(variables, assignment_);
    auto [whole, bonus] = with_free_boundary(terms, variables, own);
    add_bonus(whole, variables, bonus + goal_.ties.absolute.value_or(0));
    Solution free = solver.solve(whole, ours, {}, own).best;
    island.moved = moved_boundary(variables, free);
    // Entries are raised by their rounding. If that alone lifts another interior above ours, a
    // better boundary could hide behind it.
    const double lift = held.best.possible() ? free.score - whole.score(ours) : 0;
    if (island.moved.empty() && lift > bonus / 2) {
      add_bonus(whole, variables, 2 * lift);
      free = solver.solve(whole, ours, {}, own).best;
      island.moved = moved_boundary(variables, free);
    }
    island.impossible = free.bound == kForbidden;
    // A large island is costly to solve again, so it takes in more than it must.
    if (island.interior.size() > kCheapInterior)
      island.moved = variables_of(terms_around(island.moved));
    island.closed = free.proved() && held.best.possible() && island.moved.empty();
    if (held.best.possible()) island.excess = island.closed ? 0 : free.bound - whole.score(ours);
  }

  [[nodiscard]] std::vector<Var> moved_boundary(std::span<const Var> variables,
                                                const Solution& free) const {
    std::vector<Var> moved;
    for (std::size_t at = 0; free.possible() && at < variables.size(); ++at) {
      const Var variable = variables[at];
      if (in_interior_[variable] == 0 && free.assignment[at] != assignment_[variable])
        moved.push_back(variable);
    }
    return moved;
  }

  [[nodiscard]] std::vector<Term> terms_around(std::span<const Var> interior) const {
    std::vector<Term> terms;
    for (const Var variable : interior) {
      for_each_term_around(variable, [&](Term term) { terms.push_back(term); });
    }
    sort_distinct(terms);
    return terms;
  }

  [[nodiscard]] std::vector<Var> variables_of(std::span<const Term> terms) const {
    return union_over(terms, [&](Term term) { return terms_.scope(term); });
  }

  [[nodiscard]] bool is_outside(CycleId id) const {
    const Cycle& cycle = dual_.cycle(id);
    for (int side = 0; side < cycle.length; ++side) {
      if (in_interior_[dual_.corner(cycle, side)] != 0) return false;
    }
    return true;
  }

  // The island's share of the score. The messages of its own cycles cancel, so it leaves them out.
  // With it comes a bonus above all the rounding of our own states.
  std::pair<Model, double> with_free_boundary(std::span<const Term> terms,
                                              std::span<const Var> variables, Budget& own) const {
    Model model;
    Pacer pace(&own);
    for (const Var variable : variables) model.add_variable(dual_.model().states(variable));
    double bonus = kLeastBonus * dual_.unit();
    Certificate::Table table;
    std::vector<Var> scope;
    for (const Term term : terms) {
      if (pace(terms_.size(term))) own.require(model.bytes());
      double shortfall = 0;
      certificate_.load(term, table, [&](CycleId id) {
        if (!is_outside(id)) return false;
        shortfall += certificate_.shortfall(id);
        return true;
      });
      scope.clear();
      for (const Var variable : terms_.scope(term)) scope.push_back(place_in(variables, variable));
      const std::size_t held = dual_.model().index(terms_.scope(term), assignment_);
      // Centring keeps a large offset out of the island's sums.
      const double centre = table[held].value > kForbidden ? table[held].high() : 0;
      const auto entries = model.new_factor(scope);
      for (std::size_t index = 0; index < table.size(); ++index) {
        entries[index] = table[index].high() - centre + (index == held ? 0 : shortfall);
      }
      bonus += 8 * table[held].error;
    }
    return {std::move(model), bonus};
  }

  // Moving the boundary earns `bonus`, so a best assignment that holds it proves that none that
  // moves it even ties.
  void add_bonus(Model& model, std::span<const Var> variables, double bonus) const {
    for (Var local = 0; local < std::ssize(variables); ++local) {
      if (in_interior_[variables[local]] != 0) continue;
      const auto entries = model.new_factor(std::array{local});
      std::ranges::fill(entries, bonus);
      entries[assignment_[variables[local]]] = 0;
    }
  }

  static constexpr std::size_t kCheapInterior = 24;
  static constexpr std::size_t kIslandPerInterior = 4;  // for a small one, boundary included
  static constexpr double kLeastBonus = 1e-6;

  const Dual& dual_;
  const Terms& terms_ = dual_.terms();
  const Certificate& certificate_;
  Goal goal_;
  std::size_t largest_;
  Budget& budget_;
  Assignment assignment_;
  std::vector<std::uint8_t> in_interior_;
  std::vector<Var> interior_;
  DisjointSets sets_{assignment_.size()};
  Buffer<Var> owners_;  // by term: an interior variable whose island holds it
  std::map<Var, Island> islands_;
  std::atomic<bool> too_large_{false};
};

}  // namespace summax
