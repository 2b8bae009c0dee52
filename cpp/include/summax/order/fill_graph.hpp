// A graph under elimination, which keeps each vertex's fill: the weight of the edges that taking it
// would add. An edge weighs the product of its ends' weights. No step scans a hub's neighbours.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "summax/base/lists.hpp"
#include "summax/base/random.hpp"
#include "summax/base/types.hpp"

namespace summax::ordering {

// A bit matrix for few vertices, and an open-addressed hash table for many.
class EdgeSet {
 public:
  explicit EdgeSet(std::size_t vertices)
      : row_(vertices <= kMaxMatrix ? vertices / 64 + 1 : 0),
        words_(row_ > 0 ? row_ * vertices : std::bit_ceil(4 * vertices), 0) {}

  [[nodiscard]] bool contains(Var first, Var second) const {
    if (row_ > 0) return ((words_[first * row_ + second / 64] >> (second % 64)) & 1) != 0;
    return words_[slot(key(first, second))] != 0;
  }
  void insert(Var first, Var second) {
    if (row_ > 0) {
      words_[first * row_ + second / 64] |= std::uint64_t{1} << (second % 64);
      words_[second * row_ + first / 64] |= std::uint64_t{1} << (first % 64);
      return;
    }
    if (2 * ++count_ > words_.size()) {
      for (const auto held : std::exchange(words_, Buffer<std::uint64_t>(2 * words_.size(), 0))) {
        if (held != 0) words_[slot(held)] = held;
      }
    }
    words_[slot(key(first, second))] = key(first, second);
  }

 private:
  static constexpr std::size_t kMaxMatrix = 8192;

  static std::uint64_t key(std::uint64_t first, std::uint64_t second) {
    return std::min(first, second) << 32 | std::max(first, second);
  }
  [[nodiscard]] std::size_t slot(std::uint64_t key) const {
    std::size_t slot = scramble(key) & (words_.size() - 1);
    while (words_[slot] != 0 && words_[slot] != key) slot = (slot + 1) & (words_.size() - 1);
    return slot;
  }

  std::size_t row_;
  Buffer<std::uint64_t> words_;
  std::size_t count_ = 0;
};

class FillGraph {
 public:
  // Starts with no edges.
  FillGraph(const Lists<Var>& expected, std::span<const State> weights)
      : vertices_(expected.size()), edges_(expected.size()) {
    std::size_t used = 0;
    for (std::size_t vertex = 0; vertex < vertices_.size(); ++vertex) {
      vertices_[vertex].start = used;
      vertices_[vertex].capacity = static_cast<Var>(expected[vertex].size() + 4);
      vertices_[vertex].weight = weights.empty() ? 1 : weights[vertex];
      used += vertices_[vertex].capacity;
    }
    pool_.resize(used);
  }

  [[nodiscard]] double fill(Var vertex) const { return vertices_[vertex].fill; }
  [[nodiscard]] double neighbour_weight(Var vertex) const { return vertices_[vertex].around; }
  [[nodiscard]] bool gone(Var vertex) const { return vertices_[vertex].gone; }
  [[nodiscard]] double steps() const { return static_cast<double>(steps_); }

  // Valid until the next edge is added.
  std::span<const Var> neighbours(Var vertex) {
    Vertex& self = vertices_[vertex];
    Var* list = pool_.data() + self.start;
    if (self.listed != self.degree) {
      std::ignore =
          std::remove_if(list, list + self.listed, [&](Var other) { return gone(other); });
      self.listed = self.degree;
    }
    return {list, static_cast<std::size_t>(self.degree)};
  }

  void connect(Var first, Var second) {
    if (vertices_[first].degree > vertices_[second].degree) std::swap(first, second);
    Vertex& one = vertices_[first];
    Vertex& two = vertices_[second];
    double shared = 0;
    for (const Var other : neighbours(first)) {
      if (!edges_.contains(second, other)) continue;
      shared += vertices_[other].weight;
      vertices_[other].fill -= one.weight * two.weight;
      touch(other);
    }
    steps_ += one.degree + 8;
    one.fill += two.weight * (one.around - shared);
    two.fill += one.weight * (two.around - shared);
    edges_.insert(first, second);
    append(one, second);
    append(two, first);
  }

  // Joins the vertex's neighbours to each other, and takes it away.
  void eliminate(Var vertex) {
    const std::span<const Var> around = neighbours(vertex);
    clique_.assign(around.begin(), around.end());
    Vertex& self = vertices_[vertex];
    for (std::size_t i = 0; i < clique_.size() && self.fill > 0; ++i) {
      steps_ += i;
      for (std::size_t j = 0; j < i; ++j) {
        if (!edges_.contains(clique_[i], clique_[j])) connect(clique_[i], clique_[j]);
      }
    }
    self.gone = true;
    for (const Var neighbour : clique_) {
      Vertex& other = vertices_[neighbour];
      other.around -= self.weight;
      other.fill -= self.weight * (other.around - (self.around - other.weight));
      --other.degree;
      touch(neighbour);
    }
  }

  // Visits the remaining vertices whose fill or neighbours changed since the last call.
  void drain_changes(auto visit) {
    for (const Var vertex : touched_) {
      vertices_[vertex].touched = false;
      if (!gone(vertex)) visit(vertex);
    }
    steps_ += 12 * touched_.size();
    touched_.clear();
  }

 private:
  struct Vertex {
    double weight = 1;
    double around = 0;
    double fill = 0;
    std::size_t start = 0;
    Var capacity = 0;
    Var listed = 0;  // counts neighbours that have gone, until the list is next read
    Var degree = 0;
    bool gone = false;
    bool touched = false;
  };

  void touch(Var vertex) {
    if (!std::exchange(vertices_[vertex].touched, true)) touched_.push_back(vertex);
  }
  void append(Vertex& self, Var other) {
    if (self.listed == self.capacity) {
      const std::size_t start = pool_.size();
      self.capacity *= 2;
      pool_.resize(start + self.capacity);
      std::copy_n(pool_.data() + std::exchange(self.start, start), self.listed, &pool_[start]);
    }
    pool_[self.start + self.listed++] = other;
    ++self.degree;
    self.around += vertices_[other].weight;
  }

  std::vector<Vertex> vertices_;
  EdgeSet edges_;
  Buffer<Var> pool_;
  std::vector<Var> clique_;
  std::vector<Var> touched_;
  std::size_t steps_ = 0;
};

}  // namespace summax::ordering
