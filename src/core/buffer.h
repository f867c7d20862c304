// Counted, shared blocks of memory: the storage of tensors, scratch space and caches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace strew {

// Kernels may read, but never write, this far past the end of any buffer or staging block.
inline constexpr size_t kReadSlack = 64;

// Facts worked out from a buffer's contents, which live and die with those contents.
class BufferCache {
 public:
  BufferCache();
  BufferCache(const BufferCache&) = delete;
  BufferCache& operator=(const BufferCache&) = delete;
  virtual ~BufferCache();

  // Lets go of the buffers that it holds. Called on every instance before an allocation fails.
  virtual void Shed() = 0;
  static void ShedAll();

  // Names these contents, for caches that are kept elsewhere, such as on a GPU. Never 0.
  uint32_t serial() const { return serial_; }
  static bool IsAlive(uint32_t serial);

 private:
  uint32_t serial_;
  BufferCache* previous_ = nullptr;
  BufferCache* next_ = nullptr;
};

// A reference to a block. Only the calling thread copies or frees one; workers get raw pointers.
class [[clang::trivial_abi]] Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer& other) noexcept : data_(Retain(other.data_)) {}
  Buffer(Buffer&& other) noexcept : data_(std::exchange(other.data_, nullptr)) {}
  [[gnu::noinline]] Buffer& operator=(Buffer other) noexcept;
  ~Buffer() { Release(data_); }

  // Uninitialised; fails with Code::kMemory.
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
  // It lies just before the data.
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
