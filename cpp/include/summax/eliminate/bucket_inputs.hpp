// Gathers the tables that one bucket multiplies, for the contraction.
#pragma once

#include <vector>

#include "summax/eliminate/contract.hpp"
#include "summax/order/bucket_plan.hpp"

namespace summax::eliminate {

class BucketInputs {
 public:
  // Starts a bucket whose copies will have this many entries in all.
  void reset(std::size_t copied) {
    views_.clear();
    copies_.resize(copied);
    used_ = 0;
  }
  void add(Scope scope, const double* entries) { views_.push_back({scope, entries}); }
  // Room for a table that must be changed before use, which the caller fills.
  std::span<double> add_copy(Scope scope, std::size_t size) {
    add(scope, copies_.data() + used_);
    return {copies_.data() + std::exchange(used_, used_ + size), size};
  }
  std::span<double> add_copy(const Factor& factor) {
    const std::span<double> copy = add_copy(factor.scope, factor.size());
    factor.write_to(copy);
    return copy;
  }
  // `message(id)` gives the table that a part sent.
  void add_messages(const BucketPlan& plan, MessageId part, auto message) {
    for (const MessageId id : plan.part(part).children)
      add(plan.part(id).separator(), message(id).data());
  }

  [[nodiscard]] std::span<const TableView> views() const { return views_; }
  Buffer<double>& copies() { return copies_; }

 private:
  std::vector<TableView> views_;
  Buffer<double> copies_;
  std::size_t used_ = 0;
};

}  // namespace summax::eliminate
