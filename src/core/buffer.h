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
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer& other) : block_(other.block_) {
    if (block_ != nullptr) ++block_->references;
  }
  Buffer(Buffer&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~Buffer() { Release(); }

  // Uninitialised; fails with Code::kMemory.
  static Buffer Allocate(uint64_t bytes);
  template <class T>
  static Buffer Of(uint64_t count) {
    return Allocate(count * sizeof(T));
  }

  explicit operator bool() const { return block_ != nullptr; }
  bool IsShared() const { return block_->references > 1; }
  size_t bytes() const { return block_->bytes; }
  template <class T = uint8_t>
  T* data() const {
    return static_cast<T*>(block_->data);
  }
  std::unique_ptr<BufferCache>& cache() const { return block_->cache; }

 private:
  struct Block {
    size_t references;
    size_t bytes;
    void* data;
    std::unique_ptr<BufferCache> cache;
  };

  void Release() noexcept;

  Block* block_ = nullptr;
};

uint64_t BytesInUse();
void SetMemoryLimit(uint64_t bytes);

}  // namespace strew
