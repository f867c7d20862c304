// The calls of strew/search, whose TypeScript has checked every argument. Arrays cross as the
// addresses of tensors' elements. Only the calls that catch errors can fail.
#include <memory>

#include "exchange.h"
#include "kernels/copy.h"
#include "search/clustering.h"
#include "search/records.h"
#include "search/vector_index.h"

namespace strew::bindings {
namespace {

// A clustering refers to its index, so they are freed together.
struct BoundIndex {
  VectorIndex index;
  std::unique_ptr<Clustering> clustering;
};

VectorIndex& IndexAt(Handle handle) { return FromHandle<BoundIndex>(handle).index; }
auto& ClusteringAt(Handle handle) { return FromHandle<BoundIndex>(handle).clustering; }

}  // namespace

STREW_HOT_CALL Handle strew_index_create(size_t width, Metric metric, int bits) {
  return CatchErrors([&] { return HandleOf(new BoundIndex{{width, metric, bits}, {}}); });
}

STREW_HOT_CALL void strew_index_release(Handle index) { delete &FromHandle<BoundIndex>(index); }

STREW_HOT_CALL size_t strew_index_size(Handle index) { return IndexAt(index).store().size(); }

STREW_HOT_CALL bool strew_index_has(Handle index, double id) {
  return IndexAt(index).store().Find(id) != kSkipped;
}

STREW_HOT_CALL size_t strew_index_admit(Handle index, const float* vectors, size_t count,
                                        uint32_t* lists) {
  return CatchErrors([&] { return IndexAt(index).Admit(vectors, count, lists); });
}

STREW_HOT_CALL void strew_index_reserve(Handle index, const double* ids, size_t count) {
  CatchErrors([&] { IndexAt(index).Reserve({ids, count}); });
}

STREW_HOT_CALL void strew_index_put(Handle index, const double* ids, const float* vectors,
                                    const uint32_t* lists, size_t count) {
  IndexAt(index).Put(ids, vectors, lists, count);
}

STREW_HOT_CALL size_t strew_index_remove(Handle index, const double* ids, size_t count) {
  return IndexAt(index).Remove({ids, count});
}

// The filters are handles of tensors, or 0.
STREW_HOT_CALL void strew_index_search(Handle index, const float* queries, size_t count, size_t k,
                                       size_t probes, const Tensor* among,
                                       const Tensor* among_offsets, const Tensor* exclude,
                                       const Tensor* exclude_offsets, double* ids, float* values) {
  CatchErrors([&] {
    IndexAt(index).Search(
        {queries, count, k, probes, {among, among_offsets}, {exclude, exclude_offsets}}, ids,
        values);
  });
}

// For rows that are in a file: writes the lists that a query should read, and gives their number.
STREW_HOT_CALL size_t strew_index_choose(Handle handle, const float* vector, size_t k,
                                         size_t probes, const uint32_t* sizes,
                                         const uint32_t* passing, uint32_t* chosen) {
  return CatchErrors([&] {
    const VectorIndex& index = IndexAt(handle);
    const Tensor query = index.codec().Queries(vector, 1);
    Array<uint32_t> lists;
    index.centroids().Choose(query.data<float>(),
                             index.centroids().Rank(query, probes).data<uint32_t>(),
                             {probes, k, sizes, passing}, lists);
    CopyBytes(chosen, lists.data(), lists.size() * sizeof(uint32_t));
    return lists.size();
  });
}

STREW_HOT_CALL void strew_index_begin_clustering(Handle index, size_t lists, double seed) {
  CatchErrors([&] {
    ClusteringAt(index) =
        std::make_unique<Clustering>(IndexAt(index), lists, static_cast<int64_t>(seed));
  });
}

STREW_HOT_CALL double strew_index_step_clustering(Handle index) {
  return CatchErrors([&] { return ClusteringAt(index)->Step(); });
}

// Writes the probes and their recall.
STREW_HOT_CALL void strew_index_finish_clustering(Handle index, double recall, double* results) {
  CatchErrors([&] {
    const Calibration calibration = ClusteringAt(index)->Finish(recall);
    results[0] = static_cast<double>(calibration.probes);
    results[1] = calibration.recall;
  });
}

STREW_HOT_CALL void strew_index_end_clustering(Handle index) { ClusteringAt(index).reset(); }

STREW_HOT_CALL Handle strew_index_centroids(Handle index) {
  return CatchErrors([&] { return Publish(IndexAt(index).centroids().values()); });
}

// For an empty index, which is about to get `rows`.
STREW_HOT_CALL void strew_index_set_centroids(Handle handle, Handle centroids, size_t rows) {
  CatchErrors([&] {
    VectorIndex& index = IndexAt(handle);
    index.Regroup({FromHandle(centroids), index.codec().metric()});
    index.store().Reserve(rows);
  });
}

STREW_HOT_CALL void strew_index_list_slots(Handle index, uint32_t* slots, uint32_t* sizes) {
  CatchErrors([&] {
    const ListStore& store = IndexAt(index).store();
    ListSlots(store, slots);
    CopyBytes(sizes, store.list_sizes(), store.list_count() * sizeof(uint32_t));
  });
}

STREW_HOT_CALL void strew_index_write_records(Handle index, const uint32_t* slots, size_t count,
                                              uint8_t* records, size_t stride) {
  WriteRecords(IndexAt(index).store(), slots, count, records, stride);
}

STREW_HOT_CALL size_t strew_index_read_records(Handle index, uint32_t list, const uint8_t* records,
                                               size_t count, size_t stride) {
  return CatchErrors([&] { return ReadRecords(IndexAt(index), list, records, count, stride); });
}

}  // namespace strew::bindings
