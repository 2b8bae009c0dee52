// Holds ICC to its budget. A table's size is known only once it is built, so its arrays count
// themselves against the memory limit as they grow, and its loops watch the clock.
#pragma once

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

#include "summax/base/buffer.hpp"
#include "summax/base/pacer.hpp"
#include "summax/base/parallel.hpp"

namespace summax::icc {

// Each block starts with the reservation that pays for it.
template <class T>
struct Meter {
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  using Header = Budget::Reservation;

  Meter(Budget& payer) : budget(&payer) {}
  template <class U>
  explicit Meter(const Meter<U>& other) : budget(other.budget) {}

  T* allocate(std::size_t count) {
    Header reservation = budget->reserve(static_cast<double>(headers(count) * sizeof(Header)));
    Header* block = BufferAllocator<Header>().allocate(headers(count));
    ::new (block) Header(std::move(reservation));
    return reinterpret_cast<T*>(block + 1);
  }
  void deallocate(T* memory, std::size_t count) {
    Header* block = reinterpret_cast<Header*>(memory) - 1;
    block->~Header();
    BufferAllocator<Header>().deallocate(block, headers(count));
  }
  template <class U, class... Arguments>
  void construct(U* place, Arguments&&... arguments) {
    BufferAllocator<U>().construct(place, std::forward<Arguments>(arguments)...);
  }
  bool operator==(const Meter&) const = default;

  static std::size_t headers(std::size_t count) { return 2 + count * sizeof(T) / sizeof(Header); }

  Budget* budget;
};

// As with Buffer, resize(n) leaves the entries unset.
template <class T>
using Metered = std::vector<T, Meter<T>>;

// Runs `task(index)` below `count`, on all threads if `rows` of work repay waking them.
void spread(Budget& budget, std::size_t count, std::size_t rows, auto task) {
  constexpr std::size_t kRowsPerChunk = 2048;
  constexpr std::size_t kRowsPerTask = 8;  // what a task costs before its first row
  const std::size_t chunks = 1 + (rows + kRowsPerTask * count) / kRowsPerChunk;
  checked_chunks(budget, count, 1 + count / chunks, [&](std::size_t begin, std::size_t end) {
    for (std::size_t index = begin; index < end; ++index) task(index);
  });
}

}  // namespace summax::icc
