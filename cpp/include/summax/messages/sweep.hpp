// The general path: links updated one after another in double precision, for any arity, scale and
// hard zeros. The order depends on the model alone, so threads do not change the result.
#pragma once

#include <bit>
#include <ranges>
#include <vector>

#include "summax/messages/traversal.hpp"
#include "summax/messages/update.hpp"

namespace summax::messages {

class LinkSweeper {
 public:
  LinkSweeper(MessageState& state, const Traversal& walk, Budget& budget)
      : state_(state), graph_(state.graph), walk_(walk), budget_(budget), memory_(budget, 0) {
    std::uint32_t largest = 0;
    for (const Link& link : graph_.links) largest = std::max(largest, link.size);
    const double scratch = 24.0 * largest;
    // Further workers take only a small share, since the rest of the run needs memory too.
    workers_.resize(threads_that_fit(budget, 4 * scratch));
    memory_.grow(scratch * workers_.size() + 12.0 * graph_.link_count());
  }

  // Leaves to roots and back, which is exact on a forest where all senders are of one kind.
  // False if time ran out.
  bool solve_forest(const Senders& senders) {
    state_.reset();
    for (const SlotId entry : walk_.entries | std::views::reverse) {
      if (!update_in_time(entry, Axes{1} << graph_.axis(entry), senders)) return false;
    }
    return std::ranges::all_of(walk_.entries, [&](SlotId entry) {
      return update_in_time(entry, ~(Axes{1} << graph_.axis(entry)), senders);
    });
  }

  // Updates every message, and returns the largest excess: infinity if time ran out.
  double sweep(const Senders& senders, Step step) {
    if (stages_.empty()) {
      plan();
      lowest_message_ = lowest_message();
    }
    if (senders.any_sum && !weighed_) keep_weights();
    step.lowest = lowest_message_;
    double excess = 0;
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
      const auto links = stages_[stage];
      // The last stage holds the links that may share variables.
      const std::size_t chunk = stage + 1 < stages_.size() ? chunk_ : links.size() + 1;
      excesses_.assign(links.size() / chunk + 1, 0);
      const auto update_chunk = [&](std::size_t begin, std::size_t end) {
        const bool late = begin > 0 && budget_.expired();
        excesses_[begin / chunk] =
            late ? kInfinity : update_all(links.subspan(begin, end - begin), senders, step);
      };
      parallel_chunks(budget_, links.size(), chunk, update_chunk, workers_.size());
      excess = std::max(excess, kernels::largest(excesses_));
    }
    // Adding afresh stops rounding errors from piling up in the beliefs.
    state_.gather_beliefs(budget_);
    return excess;
  }

 private:
  struct alignas(64) Worker {
    kernels::FactorKernel kernel;
    Pacer pace{nullptr};
  };
  static constexpr std::size_t kLinkWork = 64;      // a link's overhead, in table entries
  static constexpr std::size_t kChunkWork = 16384;  // worth a thread's while
  static constexpr std::size_t kColours = 64;

  bool in_time(Worker& own, LinkId link) {
    return !own.pace.is_due(kLinkWork + graph_.links[link].size) || !budget_.expired();
  }

  bool update_in_time(SlotId entry, Axes targets, const Senders& senders) {
    const LinkId link = graph_.slots[entry].link;
    update(workers_[0].kernel, link, targets, senders, {});
    return in_time(workers_[0], link);
  }
  double update_all(std::span<const LinkId> links, const Senders& senders, Step step) {
    Worker& own = workers_[workers_.size() == 1 ? 0 : Crew::member()];
    double excess = 0;
    for (const LinkId link : links) {
      if (!in_time(own, link)) return kInfinity;
      excess = std::max(excess, update(own.kernel, link, ~Axes{0}, senders, step));
    }
    return excess;
  }

  double update(kernels::FactorKernel& kernel, LinkId link, Axes targets, const Senders& senders,
                Step step) {
    const double* weights = weights_.empty() ? nullptr : &weights_[weight_starts_[link]];
    return update_link(state_, kernel, {link, targets, weights}, senders, step);
  }

  // Around a loop of hard zeros, log messages feed on themselves until they overflow. No exact one
  // could fall below this.
  [[nodiscard]] double lowest_message() const {
    const Model& model = graph_.model;
    const double deepest = vanishing_loss(model) + 2 * model.magnitude() * model.factor_count();
    return -deepest / (graph_.appearances.empty() ? 1 : std::ranges::min(graph_.appearances));
  }

  // Small models go in breadth-first order, which carries news furthest. Large ones go by colours:
  // links of one colour share no variable.
  void plan() {
    const std::size_t work = graph_.table_entries + kLinkWork * graph_.link_count();
    const bool serial = walk_.forest || work < budget_[tuning::kColouredWork];
    chunk_ = kChunkWork * graph_.link_count() / (work + 1) + 1;
    if (serial) {
      const auto link_of = [&](SlotId entry) { return graph_.slots[entry].link; };
      if (walk_.forest) {
        for (const SlotId entry : walk_.entries | std::views::reverse) stages_.push(link_of(entry));
      }
      for (const SlotId entry : walk_.entries) stages_.push(link_of(entry));
      stages_.close();
      return;
    }
    std::vector<std::uint64_t> taken(graph_.model.variable_count());
    std::vector<std::uint8_t> colours(graph_.link_count());
    for (LinkId link = 0; link < graph_.link_count(); ++link) {
      std::uint64_t near = 0;
      for (const Slot& end : graph_.ends(link)) near |= taken[end.variable];
      colours[link] = std::countr_one(near);
      for (const Slot& end : graph_.ends(link)) taken[end.variable] |= ~near & (near + 1);
    }
    stages_ = Lists<LinkId>::grouped(kColours + 1, [&](auto emit) {
      for (LinkId link = 0; link < graph_.link_count(); ++link) emit(colours[link], link);
    });
  }

  // Keeps the tables' plain weights, if there is room; otherwise each update works them out.
  void keep_weights() {
    weighed_ = true;
    std::vector<LinkId> distinct;
    std::size_t total = 0;
    for (LinkId link = 0; link < graph_.link_count(); ++link) {
      const kernels::ScaledTable table = graph_.table(link);
      if (link > 0 && graph_.links[link - 1].table == table.entries.data() &&
          graph_.table(link - 1).scale == table.scale) {
        weight_starts_.push_back(weight_starts_.back());
        continue;
      }
      distinct.push_back(link);
      weight_starts_.push_back(total);
      total += table.entries.size() + 1;
    }
    if (8.0 * total > budget_.memory_left() / 2) return;
    memory_.grow(8.0 * total);
    weights_.resize(total);
    parallel_chunks(budget_, distinct.size(), chunk_, [&](std::size_t begin, std::size_t end) {
      if (begin > 0 && budget_.expired()) return;
      for (const LinkId link : std::span(distinct).subspan(begin, end - begin)) {
        graph_.table(link).write_weights(&weights_[weight_starts_[link]]);
      }
    });
    if (budget_.expired()) weights_.clear();
  }

  MessageState& state_;
  const MessageGraph& graph_;
  const Traversal& walk_;
  Budget& budget_;
  Budget::Reservation memory_;
  std::vector<Worker> workers_;
  Lists<LinkId> stages_;
  std::size_t chunk_ = 1;
  std::vector<double> excesses_;
  double lowest_message_ = kForbidden;
  bool weighed_ = false;
  Buffer<double> weights_;
  std::vector<std::size_t> weight_starts_;
};

}  // namespace summax::messages
