// A vector for large numeric arrays: resize(n) leaves the entries unset, and huge pages back it.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace summax {

template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class U>
  explicit BufferAllocator(const BufferAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) {
    const std::size_t bytes = count * sizeof(T);
    if (bytes < kLarge) return std::allocator<T>().allocate(count);
    void* memory = ::operator new(bytes, std::align_val_t{kHugePage});
#ifdef __linux__
    // Faulting in small pages costs more than one pass over the data.
    madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return static_cast<T*>(memory);
  }

  void deallocate(T* memory, std::size_t count) {
    if (count * sizeof(T) < kLarge) {
      std::allocator<T>().deallocate(memory, count);
    } else {
      ::operator delete(memory, std::align_val_t{kHugePage});
    }
  }

  template <class U, class... Arguments>
  void construct(U* place, Arguments&&... arguments) {
    if constexpr (sizeof...(Arguments) == 0) {
      ::new (place) U;
    } else {
      ::new (place) U(std::forward<Arguments>(arguments)...);
    }
  }

  bool operator==(const BufferAllocator&) const = default;

 private:
  static constexpr std::size_t kHugePage = std::size_t{2} << 20;
  static constexpr std::size_t kLarge = 2 * kHugePage;
};

template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

// Scratch space for at least `size` entries, which never shrinks.
auto* room(auto& scratch, std::size_t size) {
  if (scratch.size() < size) scratch.resize(size);
  return scratch.data();
}

}  // namespace summax
