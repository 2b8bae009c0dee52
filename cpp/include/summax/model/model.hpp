// A factor graph of natural-log tables, whose score is their sum.
// Entries are finite or kForbidden, and a scope names a variable once. Factors may have any arity,
// zero included, and may repeat a scope; variables may have one state or be in no factor.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>

#include "summax/base/accurate_sum.hpp"
#include "summax/base/lists.hpp"
#include "summax/base/types.hpp"
#include "summax/model/rounding.hpp"

namespace summax {

inline constexpr std::int64_t kMaxVariables = std::int64_t{1} << 28;
inline constexpr std::int64_t kMaxStates = std::int64_t{1} << 16;
inline constexpr std::int64_t kMaxFactors = std::int64_t{1} << 29;
inline constexpr std::int64_t kMaxArity = 64;
inline constexpr std::int64_t kMaxTableEntries = std::int64_t{1} << 30;
// Of the states of all variables, and of the lengths of all scopes: both are indexed in 32 bits.
inline constexpr std::int64_t kMaxTotal = (std::int64_t{1} << 31) - 1;
// No sum of entries this large overflows.
inline constexpr double kMaxMagnitude = 1e290;

// A view of one factor. Its table is row-major over `scope`: the last variable changes fastest.
struct Factor {
  std::span<const Var> scope;
  std::span<const double> table;  // before weighting
  double weight = 1;
  Rounding rounding;
  bool shared = false;  // other factors may point at the same table

  [[nodiscard]] std::size_t arity() const { return scope.size(); }
  [[nodiscard]] std::size_t size() const { return table.size(); }
  double operator[](std::size_t index) const {
    return table[index] == kForbidden ? kForbidden : weight * table[index];
  }
  void write_to(std::span<double> entries) const {
    for (std::size_t index = 0; index < size(); ++index) entries[index] = (*this)[index];
  }
};

class Model {
 public:
  using TableId = std::uint64_t;

  Var add_variable(std::int64_t states) {
    require(states >= 1 && states <= kMaxStates, "a variable has from 1 to 65,536 states");
    require(variable_count() < kMaxVariables, "a model has at most 2^28 variables");
    require(first_state_.back() + states <= kMaxTotal, "a model has fewer than 2^31 states in all");
    first_state_.push_back(first_state_.back() + static_cast<std::int32_t>(states));
    return variable_count() - 1;
  }

  // Checks and copies a table of log-potentials.
  void add_factor(std::span<const Var> scope, std::span<const double> table,
                  Rounding rounding = {}) {
    require(checked_table_size(scope) == table.size(), "a table's size does not match its scope");
    require(std::ranges::all_of(table, is_valid_entry), "an entry is NaN, +inf or beyond 1e290");
    std::ranges::copy(table, new_factor(scope, rounding).begin());
  }

  // The unchecked way to add a factor. The caller fills the table before the next addition.
  std::span<double> new_factor(std::span<const Var> scope, Rounding rounding = {}) {
    const std::size_t size = table_size(scope);
    const TableId table = new_table(size);
    attach(scope, table, rounding);
    return entries(table, size);
  }

  // The parts of new_factor, for bulk input and for a table that many factors share.
  TableId new_table(std::size_t size) {
    entries_.resize(entries_.size() + size);
    return entries_.size() - size;
  }
  std::span<double> entries(TableId table, std::size_t size) {
    return {entries_.data() + table, size};
  }
  void attach(std::span<const Var> scope, TableId table, Rounding rounding, bool shared = false,
              double weight = 1) {
    require(factor_count() < kMaxFactors && std::ssize(scopes_) + std::ssize(scope) <= kMaxTotal,
            "a model has at most 2^29 factors, with fewer than 2^31 scope entries in all");
    if (weight != 1) {
      weights_.resize(records_.size(), 1);
      weights_.push_back(weight);
    }
    records_.push_back({table, static_cast<std::uint32_t>(scopes_.size()),
                        static_cast<std::uint8_t>(scope.size()), rounding, shared});
    for (const Var variable : scope) scopes_.push_back(variable);
  }
  // For a reader that learns late how the file numbers or orders its variables.
  std::span<Var> edit_scope(FactorId id) {
    return {scopes_.data() + records_[id].scope, records_[id].arity};
  }
  // Makes room for this many more factors, scope entries and table entries.
  void reserve(std::size_t factors, std::size_t scope_entries, std::size_t table_entries) {
    grow(records_, factors);
    grow(scopes_, scope_entries);
    grow(entries_, table_entries);
  }

  [[nodiscard]] Model without_factors() const {
    Model bare;
    bare.first_state_ = first_state_;
    return bare;
  }

  // The same, with one state left to each variable that `is_dropped`.
  [[nodiscard]] Model without_factors(auto is_dropped) const {
    Model bare;
    for (Var each = 0; each < variable_count(); ++each)
      bare.add_variable(is_dropped(each) ? 1 : states(each));
    return bare;
  }

  [[nodiscard]] Var variable_count() const { return static_cast<Var>(first_state_.size() - 1); }
  [[nodiscard]] FactorId factor_count() const { return static_cast<FactorId>(records_.size()); }
  [[nodiscard]] State states(Var variable) const {
    return first_state_[variable + 1] - first_state_[variable];
  }
  // Where a variable's states start in an array over the states of all variables, and its part.
  [[nodiscard]] std::size_t first_state(Var variable) const { return first_state_[variable]; }
  [[nodiscard]] auto row(auto& by_state, Var variable) const {
    return std::span(by_state).subspan(first_state(variable), states(variable));
  }
  [[nodiscard]] std::size_t total_states() const { return first_state_.back(); }
  // The number of states that every variable has, or 0 if they differ or there is none.
  [[nodiscard]] State uniform_states() const {
    for (Var each = 1; each < variable_count(); ++each) {
      if (states(each) != states(0)) return 0;
    }
    return variable_count() > 0 ? states(0) : 0;
  }
  [[nodiscard]] std::size_t stored_entries() const { return entries_.size(); }
  [[nodiscard]] bool has_weights() const { return !weights_.empty(); }
  [[nodiscard]] bool forbids_any() const { return std::ranges::count(entries_, kForbidden) > 0; }
  // No finite entry is larger in size.
  [[nodiscard]] double magnitude() const {
    return largest_finite(entries_, 0) * largest_finite(weights_, 1);
  }
  [[nodiscard]] double bytes() const {
    return static_cast<double>(sizeof(double) * (entries_.size() + weights_.size()) +
                               sizeof(Record) * records_.size() +
                               sizeof(Var) * (scopes_.size() + first_state_.size()));
  }
  [[nodiscard]] double entries_in(const auto& factors) const {
    return sum_over(factors, [&](FactorId id) -> double { return table_size(scope(id)); });
  }
  // The entries that a pass over every factor reads, and the bytes of a copy that shares no table.
  [[nodiscard]] double unshared_entries() const {
    return entries_in(std::views::iota(0, factor_count()));
  }
  [[nodiscard]] double unshared_bytes() const {
    return bytes() + sizeof(double) * (unshared_entries() - stored_entries());
  }

  [[nodiscard]] std::span<const Var> scope(FactorId id) const {
    return {scopes_.data() + records_[id].scope, records_[id].arity};
  }
  [[nodiscard, gnu::always_inline]] Factor factor(FactorId id) const {
    const Record& record = records_[id];
    return {scope(id),
            {entries_.data() + record.table, table_size(scope(id))},
            id < std::ssize(weights_) ? weights_[id] : 1,
            record.rounding,
            record.shared};
  }

  [[nodiscard]] std::size_t table_size(std::span<const Var> scope) const {
    std::size_t size = 1;
    for (const Var variable : scope) size *= states(variable);
    return size;
  }
  // Also checks that `scope` is fit for a factor.
  [[nodiscard]] std::size_t checked_table_size(std::span<const Var> scope) const {
    require(scope.size() <= kMaxArity, "a factor has at most 64 variables");
    std::size_t size = 1;
    for (auto place = scope.begin(); place != scope.end(); ++place) {
      if (*place < 0 || *place >= variable_count()) refuse(*place, " does not exist");
      if (std::find(scope.begin(), place, *place) != place) refuse(*place, " is twice in a scope");
      size *= states(*place);
      require(size <= kMaxTableEntries, "a table has at most 2^30 entries");
    }
    return size;
  }
  static bool is_valid_entry(double entry) {
    return entry == kForbidden || std::abs(entry) <= kMaxMagnitude;
  }

  // The position in a table over `scope` that a whole assignment selects.
  [[nodiscard]] std::size_t index(std::span<const Var> scope,
                                  std::span<const State> assignment) const {
    std::size_t index = 0;
    for (const Var variable : scope) index = index * states(variable) + assignment[variable];
    return index;
  }
  // Moves the states of `scope` on to the next position, or from the last to the first.
  void advance(std::span<const Var> scope, std::span<State> assignment) const {
    for (auto variable = scope.rbegin(); variable != scope.rend(); ++variable) {
      if (++assignment[*variable] < states(*variable)) return;
      assignment[*variable] = 0;
    }
  }
  [[nodiscard]] double entry(FactorId id, std::span<const State> assignment) const {
    return factor(id)[index(scope(id), assignment)];
  }
  [[nodiscard]] AccurateSum accurate_score(std::span<const State> assignment) const {
    AccurateSum total;
    for (FactorId id = 0; id < factor_count(); ++id) total += entry(id, assignment);
    return total;
  }
  [[nodiscard]] double score(std::span<const State> assignment) const {
    return accurate_score(assignment).value();
  }

  // Shows each array to `visit`, so that a binding can copy the object between processes.
  void visit_arrays(auto&& visit) {
    visit(first_state_);
    visit(records_);
    visit(scopes_);
    visit(entries_);
    visit(weights_);
  }

 private:
  struct Record {
    TableId table;
    std::uint32_t scope;
    std::uint8_t arity;
    Rounding rounding;
    bool shared;
  };

  static void require(bool holds, const char* rule) {
    if (!holds) throw std::invalid_argument(rule);
  }
  [[noreturn]] static void refuse(Var variable, const char* fault) {
    throw std::invalid_argument("variable " + std::to_string(variable) + fault);
  }
  static double largest_finite(std::span<const double> numbers, double largest) {
#pragma omp simd reduction(max : largest)
    for (std::size_t at = 0; at < numbers.size(); ++at) {  // NOLINT(modernize-loop-convert)
      const double size = numbers[at] > kForbidden ? std::abs(numbers[at]) : 0;
      largest = size > largest ? size : largest;
    }
    return largest;
  }
  // Doubling keeps many small reservations linear.
  static void grow(auto& array, std::size_t more) {
    if (array.size() + more > array.capacity()) {
      array.reserve(std::max(array.size() + more, 2 * array.size()));
    }
  }

  Buffer<std::int32_t> first_state_{0};
  Buffer<Record> records_;
  Buffer<Var> scopes_;
  Buffer<double> entries_;
  Buffer<double> weights_;  // ends at the last factor whose weight is not 1
};

inline Assignment zeros_for(const Model& model) { return Assignment(model.variable_count(), 0); }

}  // namespace summax
