// Block coordinate steps on the dual, for K labels (or Eigen::Dynamic, for any model).
// With relaxation 1, each step minimises the bound over the messages that it touches.
#pragma once

#include <Eigen/Core>
#include <array>

#include "summax/dual/dual.hpp"

namespace summax {

// Which of a variable's terms receive what it has gathered. Passing everything on in the direction
// of the sweep lowers the bound fastest; an even spread leaves each term a clear best state.
enum class Spread : std::uint8_t { even, forward, backward };

// The product of two tables in the (max, +) semiring.
template <class Table>
inline void max_plus(const Table& left, const Table& right, Table& product) {
  product.resize(left.rows(), right.cols());
  for (Eigen::Index row = 0; row < left.rows(); ++row) {
    product.row(row) = left(row, 0) + right.row(0);
    for (Eigen::Index inner = 1; inner < left.cols(); ++inner) {
      product.row(row) = product.row(row).max(left(row, inner) + right.row(inner));
    }
  }
}

// A cycle's tables, each turned to run the way that the cycle is walked.
template <class Scalar, int K>
class CycleTables {
 public:
  using Table = Eigen::Array<Scalar, K, K, Eigen::RowMajor>;

  void set(const Cycle& cycle, int side, const auto& table) {
    if (cycle.is_reversed(side)) {
      sides_[side] = table.transpose();
    } else {
      sides_[side] = table;
    }
  }

  // The best sum of the sides over the cycle's joint states.
  Scalar best(int length) {
    max_plus(sides_[0], sides_[1], first_half_);
    return (first_half_ + second_half(length).transpose()).maxCoeff();
  }

  // Finds, for each side and each of its entries, the best sum of the other sides.
  void find_complements(int length) {
    max_plus(sides_[0], sides_[1], first_half_);
    const Table& second = second_half(length);
    max_plus(sides_[1], second, complements_[0]);
    max_plus(second, sides_[0], complements_[1]);
    if (length == 3) {
      complements_[2] = first_half_;
    } else {
      max_plus(sides_[3], first_half_, complements_[2]);
      max_plus(first_half_, sides_[2], complements_[3]);
    }
  }
  // Runs against the walk: from the side's end to its start.
  [[nodiscard]] const Table& complement(int side) const { return complements_[side]; }

 private:
  const Table& second_half(int length) {
    if (length == 3) return sides_[2];
    max_plus(sides_[2], sides_[3], second_half_);
    return second_half_;
  }

  std::array<Table, 4> sides_;
  std::array<Table, 4> complements_;
  Table first_half_;
  Table second_half_;
};

// Views a term's belief, or a message laid out like it, as a matrix. The term must be an edge.
template <int K>
inline auto edge_table(const Terms& terms, Term term, float* entries) {
  using View = Eigen::Map<Eigen::Array<float, K, K, Eigen::RowMajor>>;
  if constexpr (K == Eigen::Dynamic) {
    const auto ends = terms.scope(term);
    return View(entries, terms.model().states(ends[0]), terms.model().states(ends[1]));
  } else {
    return View(entries);
  }
}

// Holds scratch space, so each thread has its own.
template <int K>
class Updater {
 public:
  using Vector = Eigen::Array<float, K, 1>;

  // Above temperature 0, variable updates take soft maxima, and so slip past the bound's corners.
  explicit Updater(Dual& dual, float temperature = 0)
      : dual_(dual), terms_(dual.terms()), temperature_(temperature) {}

  // The star update: a variable gathers its terms' max-marginals and shares out their sum.
  void update_variable(Var variable, Spread spread) {
    const auto slots = terms_.slots(variable);
    if (slots.empty()) return;
    auto spare = vector(dual_.spare(variable), variable);
    total_ = spare;
    room(marginals_, slots.size());
    int receivers = 0;
    for (std::size_t place = 0; place < slots.size(); ++place) {
      max_marginal(slots[place], variable, marginals_[place]);
      if (temperature_ > 0) soften(slots[place], marginals_[place]);
      total_ += marginals_[place];
      receivers += receives(slots[place], variable, spread) ? 1 : 0;
    }
    if (receivers == 0) spread = Spread::even;
    total_ =
        (total_ - total_.maxCoeff()) / static_cast<float>(receivers > 0 ? receivers : slots.size());
    for (std::size_t place = 0; place < slots.size(); ++place) {
      Vector& change = marginals_[place];
      change = (receives(slots[place], variable, spread) ? 1.0F : 0.0F) * total_ - change;
      send(slots[place], variable, change);
      assert(temperature_ > 0 || peaks_at_zero(slots[place], change));
    }
    spare.setZero();
  }

  // MPLP's own update: a term gathers its variables' beliefs and hands each an equal share back.
  void update_term(Term term) {
    const auto scope = terms_.scope(term);
    const auto arity = static_cast<std::int32_t>(scope.size());
    room(marginals_, scope.size());
    for (std::int32_t axis = 0; axis < arity; ++axis) {
      total_ = vector(dual_.spare(scope[axis]), scope[axis]);
      send({term, axis}, scope[axis], total_);
    }
    for (std::int32_t axis = 0; axis < arity; ++axis) {
      max_marginal({term, axis}, scope[axis], marginals_[axis]);
    }
    for (std::int32_t axis = 0; axis < arity; ++axis) {
      total_ = (marginals_[axis].maxCoeff() - marginals_[axis]) / static_cast<float>(arity);
      send({term, axis}, scope[axis], total_);
      vector(dual_.spare(scope[axis]), scope[axis]) = -total_;
    }
  }

  // A cycle gathers its edges' beliefs and gives each an equal share of its max-marginal.
  void update_cycle(CycleId id, float relaxation) {
    const Cycle cycle = dual_.cycle(id);
    float* entries = dual_.messages(id);
    for (int side = 0; side < cycle.length; ++side) {
      const auto message = edge_table<K>(terms_, cycle.edges[side], entries);
      tables_.set(cycle, side, belief(cycle.edges[side]) - message);
      entries += message.size();
    }
    tables_.find_complements(cycle.length);
    const float share = 1.0F / static_cast<float>(cycle.length);
    entries = dual_.messages(id);
    for (int side = 0; side < cycle.length; ++side) {
      auto message = edge_table<K>(terms_, cycle.edges[side], entries);
      auto edge = belief(cycle.edges[side]);
      if (cycle.is_reversed(side)) {
        change_ = tables_.complement(side);
      } else {
        change_ = tables_.complement(side).transpose();
      }
      change_ = relaxation * (share * (change_ + edge - message) - edge);
      edge += change_;
      message += change_;
      entries += message.size();
    }
  }

  // How far the bound would fall on the first update of a cycle that is not yet in the dual.
  float gain(const Cycle& cycle) {
    float apart = 0;
    for (int side = 0; side < cycle.length; ++side) {
      tables_.set(cycle, side, belief(cycle.edges[side]));
      apart += belief(cycle.edges[side]).maxCoeff();
    }
    return apart - tables_.best(cycle.length);
  }

  // For each of the variable's states, the term's best belief with it.
  void max_marginal(Slot slot, Var variable, Vector& marginal) {
    if constexpr (K == Eigen::Dynamic) {
      if (terms_.scope(slot.term).size() > 2) {
        const float* entries = dual_.belief(slot.term);
        marginal.setConstant(terms_.model().states(variable), std::numeric_limits<float>::lowest());
        terms_.fibres(slot).for_each_entry([&](std::size_t index, State state) {
          marginal[state] = std::max(marginal[state], entries[index]);
        });
        return;
      }
    }
    const auto edge = belief(slot.term);
    if (slot.axis == 0) {
      marginal = edge.rowwise().maxCoeff();
      return;
    }
    marginal = edge.row(0);
    for (Eigen::Index row = 1; row < edge.rows(); ++row) {
      marginal = marginal.max(edge.row(row).transpose());
    }
  }

 private:
  auto belief(Term term) { return edge_table<K>(terms_, term, dual_.belief(term)); }
  Eigen::Map<Vector> vector(float* entries, Var variable) const {
    return {entries, K == Eigen::Dynamic ? terms_.model().states(variable) : K};
  }

  // True of each term after a star update, which has then brought the bound as low as it can.
  bool peaks_at_zero(Slot slot, const Vector& change) {
    const auto table = Eigen::ArrayXf::Map(dual_.belief(slot.term), terms_.size(slot.term));
    return std::abs(table.maxCoeff()) <= 1e-3F * (1 + change.abs().maxCoeff());
  }

  [[nodiscard]] bool receives(Slot slot, Var variable, Spread spread) const {
    return spread == Spread::even || std::ranges::any_of(terms_.scope(slot.term), [&](Var other) {
             return spread == Spread::forward ? other > variable : other < variable;
           });
  }

  void soften(Slot slot, Vector& marginal) {
    constexpr float kNegligible = -12;
    const float* entries = dual_.belief(slot.term);
    const float coldness = 1 / temperature_;
    weights_.setZero(marginal.size());
    terms_.fibres(slot).for_each_entry([&](std::size_t index, State state) {
      const float exponent = (entries[index] - marginal[state]) * coldness;
      if (exponent > kNegligible) weights_[state] += exponent == 0 ? 1 : std::exp(exponent);
    });
    for (Eigen::Index state = 0; state < marginal.size(); ++state) {
      if (weights_[state] > 1) marginal[state] += temperature_ * std::log(weights_[state]);
    }
  }

  // Adds `change` to the variable's message into a term, and so to the term's belief.
  void send(Slot slot, Var variable, const Vector& change) {
    float* entries = dual_.belief(slot.term);
    if constexpr (K == Eigen::Dynamic) {
      vector(dual_.message(slot), variable) += change;
      if (terms_.scope(slot.term).size() > 2) {
        terms_.fibres(slot).for_each_entry(
            [&](auto index, State at) { entries[index] += change[at]; });
        return;
      }
    } else {
      vector(entries + K * (K + slot.axis), variable) += change;
    }
    if (slot.axis == 0) {
      belief(slot.term).colwise() += change;
    } else {
      belief(slot.term).rowwise() += change.transpose();
    }
  }

  Dual& dual_;
  const Terms& terms_;
  float temperature_;
  Vector total_;
  Vector weights_;
  std::vector<Vector> marginals_;
  CycleTables<float, K> tables_;
  CycleTables<float, K>::Table change_;
};

}  // namespace summax
