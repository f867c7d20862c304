// Reference-counted blocks of memory, for tensors, scratch space and caches. Their bytes are what
// `memory().bytes` reports and what `maxMemoryBytes` limits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace strew {

// Kernels may read, but never write, this far past the end of any buffer or staging block. That
// lets a loop load a whole vector for its last few elements.
inline constexpr size_t kReadSlack = 64;

// Results that were computed from a buffer's contents, such as the range of an index tensor. The
// buffer owns its cache, and destroys it when the buffer is freed or overwritten.
class BufferCache {
 public:
  BufferCache();
  BufferCache(const BufferCache&) = delete;
  BufferCache& operator=(const BufferCache&) = delete;
  virtual ~BufferCache();

  // Frees the memory that this cache holds. Before an allocation is allowed to fail, it calls this
  // on every live cache, and tries again.
  virtual void Shed() = 0;
  static void ShedAll();

  // A number that identifies the buffer's present contents; never 0. Caches outside C++, such as
  // the GPU's, use it as their key, and call IsAlive to learn whether an entry is still valid.
  uint32_t serial() const { return serial_; }
  static bool IsAlive(uint32_t serial);

 private:
  uint32_t serial_;
  BufferCache* previous_ = nullptr;
  BufferCache* next_ = nullptr;
};

// A counted reference to a block. The count is not atomic, so only the thread that called the op
// may copy or destroy a Buffer. Worker threads are given raw pointers.
class [[clang::trivial_abi]] Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer& other) noexcept : data_(Retain(other.data_)) {}
  Buffer(Buffer&& other) noexcept : data_(std::exchange(other.data_, nullptr)) {}
  [[gnu::noinline]] Buffer& operator=(Buffer other) noexcept;
  ~Buffer() { Release(data_); }

  // The bytes are not initialised. Fails with Code::kMemory if there is no room.
  static Buffer Allocate(uint64_t bytes);
  template <class T>
  static Buffer Of(uint64_t count) {
    return Allocate(count * sizeof(T));
  }

  explicit operator bool() const { return data_ != nullptr; }
  bool IsShared() const { return BlockOf(data_).references > 1; }
  size_t bytes() const { return BlockOf(data_).bytes; }
  template <class T = uint8_t>
  T* data() const {
    return static_cast<T*>(data_);
  }
  std::unique_ptr<BufferCache>& cache() const { return BlockOf(data_).cache; }

 private:
  // The header, which is stored just before the data.
  struct Block {
    size_t references;
    size_t bytes;
    void* allocation;
    std::unique_ptr<BufferCache> cache;
  };

  static Block& BlockOf(void* data) { return static_cast<Block*>(data)[-1]; }
  [[gnu::noinline]] static void* Retain(void* data) noexcept;
  [[gnu::noinline]] static void Release(void* data) noexcept;

  void* data_ = nullptr;
};

uint64_t BytesInUse();
void SetMemoryLimit(uint64_t bytes);

}  // namespace strew
