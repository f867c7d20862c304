// What placement believes about the two devices. Times are in microseconds.
//
// Every figure here is ESTIMATED, none measured: the GPU's stand for an ordinary integrated GPU,
// and wasm's for one core of a laptop. Replace them from `npm run bench -- --webgpu` on hardware.
#pragma once

namespace strew::cost {

inline constexpr double kWasmBytesPerMicrosecond = 8e3;  // Estimated: 8 GB/s.
inline constexpr double kWasmFlopsPerMicrosecond = 2e4;  // Estimated: 20 GFLOP/s.
// Estimated: what each further thread adds, as a share of the first.
inline constexpr double kThreadGain = 0.4;

inline constexpr double kGpuBytesPerMicrosecond = 6e4;  // Estimated: 60 GB/s.
inline constexpr double kGpuFlopsPerMicrosecond = 3e5;  // Estimated: 300 GFLOP/s.
inline constexpr double kGpuLaunch = 40;                // Estimated: one op, JavaScript included.

inline constexpr double kUploadBytesPerMicrosecond = 3e3;    // Estimated: 3 GB/s.
inline constexpr double kDownloadBytesPerMicrosecond = 2e3;  // Estimated: 2 GB/s.
inline constexpr double kDownloadWait = 1000;                // Estimated: mapping one buffer.

}  // namespace strew::cost
