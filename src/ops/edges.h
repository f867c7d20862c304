// What the fused gathers share with their gradients.
#pragma once

#include "core/indexing.h"
#include "core/tensor.h"

namespace strew {

// Addresses the rows of `table` by `indices`.
void AddressRows(const Tensor& table, const char* name, const Shape& indices,
                 Addressing& addressing);

// Fails unless `tensor`, if present, has one element for each of `edges`.
void RequireOnePerEdge(const Tensor* tensor, const char* name, const Shape& edges);

}  // namespace strew
