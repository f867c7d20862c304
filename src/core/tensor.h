#pragma once

#include <cstddef>
#include <cstdint>

#include "core/buffer.h"
#include "core/dtype.h"
#include "core/shape.h"

namespace strew {

// A dense, row-major array. Copies share the storage. One without storage only describes a value
// that lives elsewhere, on a GPU or in a graph, which is all that a plan needs.
struct [[clang::trivial_abi]] Tensor {
  Shape shape;
  DType dtype = DType::kFloat32;
  Buffer storage;

  // These are calls, as their code would otherwise be repeated in every op.
  [[gnu::noinline]] Tensor() noexcept;
  [[gnu::noinline]] Tensor(const Shape& shape, DType dtype, Buffer storage = {}) noexcept;
  [[gnu::noinline]] Tensor(const Tensor& other) noexcept;
  [[gnu::noinline]] Tensor(Tensor&& other) noexcept;
  [[gnu::noinline]] Tensor& operator=(const Tensor& other) noexcept;
  [[gnu::noinline]] Tensor& operator=(Tensor&& other) noexcept;
  [[gnu::noinline]] ~Tensor();

  // Uninitialised.
  static Tensor Allocate(DType dtype, const Shape& shape);

  // Gives the tensor uninitialised storage, unless it has some.
  const Tensor& Writable();

  int rank() const { return shape.rank(); }
  size_t size() const { return shape.Count(); }
  size_t bytes() const { return size() * SizeOf(dtype); }
  template <class T = uint8_t>
  T* data() const {
    return storage.data<T>();
  }

  // The same elements under a shape of the same size.
  [[gnu::noinline]] Tensor As(const Shape& other) const noexcept;

  // An element of an integer tensor; a uint64 past the range of int64 saturates.
  int64_t IntegerAt(size_t position) const;
};

}  // namespace strew
