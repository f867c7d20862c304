#include "indexing/addressing.h"

#include <algorithm>

#include "core/error.h"

namespace strew {
namespace {

int CheckBatchDims(int64_t batch_dims, int most, const Shape& table, const Shape& indices) {
  if (batch_dims < 0 || batch_dims > most) {
    Fail(Code::kShape, "batchDims is {}, but with shapes {} and {} it must be from 0 to {}",
         batch_dims, table, indices, most);
  }
  for (int axis = 0; axis < batch_dims; ++axis) {
    if (!SizesAgree(table[axis], indices[axis])) {
      Fail(Code::kShape, "shapes {} and {} must agree on their first {} (batch) axes", table,
           indices, batch_dims);
    }
  }
  return static_cast<int>(batch_dims);
}

// Each pick has `depth` coordinates, which address the table's axes from `axis` on. The first
// `pick_rank` axes of the indices are the batch axes, followed by those that list the picks.
Shape Address(const Shape& table, const Shape& indices, int batch_dims, int axis, int depth,
              int pick_rank, Addressing& addressing) {
  addressing.batches = table.Count(0, batch_dims);
  addressing.planes = table.Count(batch_dims, axis);
  addressing.rows = table.Count(axis, axis + depth);
  addressing.picks = indices.Count(batch_dims, pick_rank);
  addressing.width = table.Count(axis + depth);
  addressing.depth = depth;
  addressing.first_axis = axis;
  for (int k = 0; k < depth; ++k) {
    addressing.sizes[k] = static_cast<uint32_t>(table[axis + k]);
    addressing.strides[k] = static_cast<uint32_t>(table.Count(axis + k + 1, axis + depth));
  }
  // If each batch has just one plane, their tables lie end to end. They are then treated as a
  // single table, and `base` adds the first row of its batch to each pick.
  if (addressing.batches > 1 && addressing.planes == 1) {
    Walk& base = addressing.base;
    base.rank = 2;
    base.dims[0] = addressing.batches;
    base.dims[1] = addressing.picks;
    base.strides[0][0] = addressing.rows;
    base.Merge();
    addressing.rows *= addressing.batches;
    addressing.picks *= addressing.batches;
    addressing.batches = 1;
  }

  Shape picked;
  picked.Append(table, 0, axis);
  picked.Append(indices, batch_dims, pick_rank);
  picked.Append(table, axis + depth);
  return picked;
}

}  // namespace

Shape AddressAxis(const Shape& table, const Shape& indices, int64_t axis, int64_t batch_dims,
                  Addressing& addressing) {
  const int along = NormalizeAxis(axis, table);
  const int batch = CheckBatchDims(batch_dims, std::min(along, indices.rank()), table, indices);
  return Address(table, indices, batch, along, 1, indices.rank(), addressing);
}

bool HasKnownDepth(const Shape& indices) {
  return indices.rank() == 0 || indices[indices.rank() - 1] != kUnknown;
}

Shape AddressCoordinates(const Shape& table, const Shape& indices, int64_t batch_dims,
                         Addressing& addressing) {
  const int last = indices.rank() - 1;
  if (last < 0) Fail(Code::kShape, "indices has shape [], but needs a last axis of coordinates");
  const int batch = CheckBatchDims(batch_dims, std::min(last, table.rank()), table, indices);
  const int64_t depth = indices[last];
  if (depth < 0 || depth > table.rank() - batch) {
    Fail(Code::kShape, "indices of shape {} gives {} coordinates, but shape {} takes at most {}",
         indices, depth, table, table.rank() - batch);
  }
  return Address(table, indices, batch, batch, static_cast<int>(depth), last, addressing);
}

Shape AddressElements(const Shape& table, const Shape& indices, int64_t axis,
                      Addressing& addressing) {
  const int along = NormalizeAxis(axis, table);
  if (indices.rank() != table.rank()) {
    Fail(Code::kShape, "indices has shape {}, but needs the rank of x, whose shape is {}", indices,
         table);
  }
  // Every element is a row of its own. An index gives the coordinate along `axis`, and `base` adds
  // the offset of the other coordinates, which are those of the index's own position.
  Walk& base = addressing.base;
  base = Walk::Over(indices);
  for (int other = 0; other < table.rank(); ++other) {
    if (other == along) continue;
    if (table[other] != kUnknown && indices[other] > table[other]) {
      Fail(Code::kShape, "indices has shape {}, which is larger on axis {} than x of shape {}",
           indices, other, table);
    }
    base.strides[0][other] = table.Count(other + 1);
  }
  base.Merge();
  if (indices.Count() <= 1 || (base.rank == 1 && base.strides[0][0] == 0)) base = {};

  addressing.rows = table.Count();
  addressing.picks = indices.Count();
  addressing.first_axis = along;
  addressing.sizes[0] = static_cast<uint32_t>(table[along]);
  addressing.strides[0] = static_cast<uint32_t>(table.Count(along + 1));
  return indices;
}

void AddressRows(const Tensor& table, const char* name, const Shape& indices,
                 Addressing& addressing) {
  if (table.rank() == 0) Fail(Code::kShape, "{} has shape [], but needs an axis of rows", name);
  AddressAxis(table.shape, indices, 0, 0, addressing);
}

Shape AddressSegments(int64_t count, const Shape& rows, int first_row_axis, const Shape& ids,
                      Addressing& addressing) {
  Shape table{count};
  table.Append(rows, first_row_axis);
  CheckShape(table);
  AddressAxis(table, ids, 0, 0, addressing);
  return table;
}

Shape AddressByIds(int64_t count, const Shape& values, const Shape& ids, Addressing& addressing) {
  bool agree = ids.rank() <= values.rank();
  for (int axis = 0; agree && axis < ids.rank(); ++axis)
    agree = SizesAgree(ids[axis], values[axis]);
  if (!agree && values.rank() > 0) {
    Fail(Code::kShape, "ids has shape {}, but needs one id for each row of values, of shape {}",
         ids, values);
  }
  return AddressSegments(count, values, ids.rank(), ids, addressing);
}

void RequireIndices(const Tensor& indices, const char* name) {
  if (!IsInteger(indices.dtype)) {
    Fail(Code::kDType, "{} has dtype {}, but needs an integer dtype", name, indices.dtype);
  }
}

void RequirePickedShape(const Tensor& values, const char* name, const Shape& picked) {
  if (!ShapesAgree(values.shape, picked)) {
    Fail(Code::kShape, "{} has shape {}, but these indices need {}", name, values.shape, picked);
  }
}

void RequireUpdatesShape(const Tensor& updates, const Shape& picked) {
  if (updates.rank() > 0) RequirePickedShape(updates, "updates", picked);
}

void RequireWeightsShape(const Tensor* weights, const Shape& edges, const Shape& table) {
  if (weights == nullptr) return;
  Shape wanted = edges;
  wanted.Append(table, 1, std::min(table.rank(), 1 + weights->rank() - edges.rank()));
  RequirePickedShape(*weights, "weights", wanted);
}

}  // namespace strew
