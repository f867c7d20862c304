#pragma once

#include <cstddef>
#include <cstdint>

#include "core/buffer.h"
#include "core/dtype.h"
#include "core/shape.h"

namespace strew {

// A dense, row-major array. Copies share the storage.
//
// A Tensor may also have no storage. It then gives only the shape and dtype of a value that is on a
// GPU, or that a graph has not computed yet. That is enough to plan an op.
struct [[clang::trivial_abi]] Tensor {
  Shape shape;
  DType dtype = DType::kFloat32;
  Buffer storage;

  // These are never inlined, since their code would otherwise be repeated in every op.
  [[gnu::noinline]] Tensor() noexcept;
  [[gnu::noinline]] Tensor(const Shape& shape, DType dtype, Buffer storage = {}) noexcept;
  [[gnu::noinline]] Tensor(const Tensor& other) noexcept;
  [[gnu::noinline]] Tensor(Tensor&& other) noexcept;
  [[gnu::noinline]] Tensor& operator=(const Tensor& other) noexcept;
  [[gnu::noinline]] Tensor& operator=(Tensor&& other) noexcept;
  [[gnu::noinline]] ~Tensor();

  // The elements are not initialised.
  static Tensor Allocate(DType dtype, const Shape& shape);

  // Gives the tensor uninitialised storage, unless it has storage already.
  const Tensor& Writable();

  int rank() const { return shape.rank(); }
  size_t size() const { return shape.Count(); }
  size_t bytes() const { return size() * SizeOf(dtype); }
  template <class T = uint8_t>
  T* data() const {
    return storage.data<T>();
  }

  // A view of the same storage under another shape, which must have as many elements.
  [[gnu::noinline]] Tensor As(const Shape& other) const noexcept;

  // An element of an integer tensor; a uint64 past the range of int64 saturates.
  int64_t IntegerAt(size_t position) const;
};

}  // namespace strew
