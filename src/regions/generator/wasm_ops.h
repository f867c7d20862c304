// The WebAssembly instructions that the generator prints, numbered as in the binary format.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

namespace strew::generator {

// Marks a vector instruction, which is encoded as the byte 0xFD followed by its number.
inline constexpr uint16_t kVector = 0x100;

enum class Op : uint16_t {
  kLocalGet = 0x20,
  kI32Load = 0x28,
  kI64Load = 0x29,
  kF32Load = 0x2A,
  kF64Load = 0x2B,
  kI32Store = 0x36,
  kI64Store = 0x37,
  kF32Store = 0x38,
  kF64Store = 0x39,
  kI32Const = 0x41,
  kI32Add = 0x6A,
  kI32Mul = 0x6C,
  kI64Add = 0x7C,
  kF64Add = 0xA0,
  kI64FromI32S = 0xAC,
  kI64FromI32U = 0xAD,
  kF64FromF32 = 0xBB,

  kLoad = kVector | 0x00,
  kLoad16x4S = kVector | 0x03,
  kLoad16x4U = kVector | 0x04,
  kStore = kVector | 0x0B,
  kLoad8Lane = kVector | 0x54,
  kLoad16Lane = kVector | 0x55,
  kLoad32Lane = kVector | 0x56,
  kLoad64Lane = kVector | 0x57,
  kStore32Lane = kVector | 0x5A,
  kStore64Lane = kVector | 0x5B,
  kLoad32Zero = kVector | 0x5C,
  kLoad64Zero = kVector | 0x5D,

  kShuffle = kVector | 0x0D,
  kSplat = kVector | 0x11,
  kI32Extract = kVector | 0x1B,
  kI64Extract = kVector | 0x1D,
  kF32Extract = kVector | 0x1F,
  kF64Extract = kVector | 0x21,
  kAnd = kVector | 0x4E,
  kOr = kVector | 0x50,
  kXor = kVector | 0x51,
  kBitselect = kVector | 0x52,
  kAnyTrue = kVector | 0x53,

  kNarrow16To8U = kVector | 0x66,
  kNarrow32To16U = kVector | 0x86,
  kExtend8To16S = kVector | 0x87,
  kExtend8To16U = kVector | 0x89,
  kExtend16To32S = kVector | 0xA7,
  kExtend16To32U = kVector | 0xA9,
  kExtend32To64S = kVector | 0xC7,
  kExtend32To64U = kVector | 0xC9,
  kDemote = kVector | 0x5E,
  kPromote = kVector | 0x5F,
  kTruncF32S = kVector | 0xF8,
  kTruncF32U = kVector | 0xF9,
  kToF32S = kVector | 0xFA,
  kToF32U = kVector | 0xFB,
  kTruncF64S = kVector | 0xFC,
  kTruncF64U = kVector | 0xFD,
  kToF64S = kVector | 0xFE,
  kToF64U = kVector | 0xFF,

  kI32x4Eq = kVector | 0x37,
  kI32x4Ne = kVector | 0x38,
  kI32x4LtS = kVector | 0x39,
  kI32x4LtU = kVector | 0x3A,
  kI32x4LeS = kVector | 0x3D,
  kI32x4LeU = kVector | 0x3E,
  kI32x4Shl = kVector | 0xAB,
  kI32x4ShrS = kVector | 0xAC,
  kI32x4ShrU = kVector | 0xAD,
  kI32x4Add = kVector | 0xAE,
  kI32x4Sub = kVector | 0xB1,
  kI32x4Mul = kVector | 0xB5,
  kI32x4MinS = kVector | 0xB6,
  kI32x4MinU = kVector | 0xB7,
  kI32x4MaxS = kVector | 0xB8,
  kI32x4MaxU = kVector | 0xB9,

  kI64x2Add = kVector | 0xCE,
  kI64x2Sub = kVector | 0xD1,
  kI64x2Mul = kVector | 0xD5,
  kI64x2Eq = kVector | 0xD6,
  kI64x2Ne = kVector | 0xD7,
  kI64x2LtS = kVector | 0xD8,
  kI64x2LeS = kVector | 0xDA,

  kF32x4Eq = kVector | 0x41,
  kF32x4Ne = kVector | 0x42,
  kF32x4Lt = kVector | 0x43,
  kF32x4Le = kVector | 0x45,
  kF32x4Floor = kVector | 0x68,
  kF32x4Trunc = kVector | 0x69,
  kF32x4Nearest = kVector | 0x6A,
  kF32x4Abs = kVector | 0xE0,
  kF32x4Neg = kVector | 0xE1,
  kF32x4Sqrt = kVector | 0xE3,
  kF32x4Add = kVector | 0xE4,
  kF32x4Sub = kVector | 0xE5,
  kF32x4Mul = kVector | 0xE6,
  kF32x4Div = kVector | 0xE7,
  kF32x4Pmin = kVector | 0xEA,
  kF32x4Pmax = kVector | 0xEB,

  kF64x2Eq = kVector | 0x47,
  kF64x2Ne = kVector | 0x48,
  kF64x2Lt = kVector | 0x49,
  kF64x2Le = kVector | 0x4B,
  kF64x2Floor = kVector | 0x75,
  kF64x2Trunc = kVector | 0x7A,
  kF64x2Nearest = kVector | 0x94,
  kF64x2Abs = kVector | 0xEC,
  kF64x2Neg = kVector | 0xED,
  kF64x2Sqrt = kVector | 0xEF,
  kF64x2Add = kVector | 0xF0,
  kF64x2Sub = kVector | 0xF1,
  kF64x2Mul = kVector | 0xF2,
  kF64x2Div = kVector | 0xF3,
  kF64x2Pmin = kVector | 0xF6,
  kF64x2Pmax = kVector | 0xF7,
};

// The load or the store of the first 4, 8 or 16 bytes of a vector. A load clears the rest.
constexpr Op LoadOf(size_t bytes) {
  return bytes == 16 ? Op::kLoad : bytes == 8 ? Op::kLoad64Zero : Op::kLoad32Zero;
}
constexpr Op StoreOf(size_t bytes) {
  return bytes == 16 ? Op::kStore : bytes == 8 ? Op::kStore64Lane : Op::kStore32Lane;
}

// What moves a single element of 32 or 64 bits.
struct ScalarOps {
  Op load;
  Op store;
  Op extract;
};

constexpr ScalarOps ScalarOpsOf(DType dtype) {
  using enum Op;
  if (dtype == DType::kFloat32) return {kF32Load, kF32Store, kF32Extract};
  if (dtype == DType::kFloat64) return {kF64Load, kF64Store, kF64Extract};
  return SizeOf(dtype) == 8 ? ScalarOps{kI64Load, kI64Store, kI64Extract}
                            : ScalarOps{kI32Load, kI32Store, kI32Extract};
}

}  // namespace strew::generator
