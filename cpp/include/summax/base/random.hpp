// Seeded random numbers that, unlike <random>'s distributions, are the same on every platform.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace summax {

// The SplitMix64 finaliser: every input bit reaches every output bit.
inline std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31);
}

class Random {
 public:
  // Parallel work takes one stream a task, so that the thread count does not change the draws.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : state_(scramble(scramble(seed + kStep) + stream)) {}

  std::uint64_t bits() { return scramble(state_ += kStep); }
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  template <class Integer>
  Integer below(Integer count) {
    return static_cast<Integer>(uniform() * static_cast<double>(count));
  }
  void shuffle(auto& range) {
    for (std::size_t left = range.size(); left > 1; --left) {
      std::swap(range[left - 1], range[below(left)]);
    }
  }

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15ULL;
  std::uint64_t state_;
};

}  // namespace summax
