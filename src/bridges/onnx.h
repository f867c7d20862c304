// Helpers that the files of ONNX bridges share. TFLite's bridges use some too.
#pragma once

#include "bridges/conversion.h"

namespace strew::onnx {

// Attributes that need not be read. The last two matter only to 8-bit floats.
inline constexpr const char* kBookkeeping[] = {"opset", "saturate", "round_mode"};

// Start begins an op of up to three inputs. Apply adds one, and returns its result.
Conversion& Start(Conversion& c, const char* op, ValueId x, ValueId y = kNone, ValueId z = kNone);
ValueId Apply(Conversion& c, const char* op, ValueId x, ValueId y = kNone, ValueId z = kNone);

// The version of the operator set that the op belongs to, by default the newest.
int64_t Opset(Conversion& c);

// A parameter that is the input `slot` from opset `input_since` on, and the attribute `name` before
// that. An optional one that is absent is kNone.
enum class Need : uint8_t { kRequired, kOptional };
ValueId Parameter(Conversion& c, const char* name, int input_since, const char* slot,
                  Need need = Need::kRequired);

// A scalar constant with the dtype of `like`.
ValueId Number(Conversion& c, double number, ValueId like);
ValueId Int64(Conversion& c, int64_t integer);
double NumberAttribute(Conversion& c, const char* name, double fallback);
// The dtype that the attribute gives as a TensorProto.DataType.
DType DTypeAttribute(Conversion& c, const char* name);

// Input "1" of a gather or a scatter along an axis.
ValueId Indices(Conversion& c);
ValueId ShapeVector(Conversion& c, ValueId x);
// An int32 tensor that counts 0, 1, 2 and so on, whose shape is read from `source`.
ValueId Positions(Conversion& c, Reading reading, ValueId source);
// Starts the op that reverses `x` along the axis in the node `axis`.
Conversion& StartFlip(Conversion& c, ValueId x, ValueId axis);
// Reshapes a vector so that it broadcasts along `axis` of `like`. Other ranks are left unchanged.
// If `like` has no such axis, a vector of one element becomes a scalar.
ValueId Along(Conversion& c, ValueId vector, ValueId like, int64_t axis);

// Sets the axes of the op under way, which early opsets give as an attribute and later ones as an
// input.
Conversion& WithAxes(Conversion& c, Reading reading);
Conversion& WithReducedAxes(Conversion& c);

// Finishes the op under way, whose result is `wide`, and binds output "0" to it, cast to `dtype`.
void BindAs(Conversion& c, DType wide, DType dtype);
// Binds the output `slot` to `value`, cast to `dtype`. Outputs after the first are optional.
void BindIfAsked(Conversion& c, const char* slot, ValueId value, DType dtype);

// Bridges that only apply the `op` that their row of the table names.
void Unary(Conversion& c);
void Binary(Conversion& c);
// Where, which is TFLite's SELECT_V2, and the same with another condition than input "0".
void Where(Conversion& c);
void BindWhere(Conversion& c, ValueId condition, ValueId x);
// The bridge of ArgMax, and of ArgMin if the row names no `op`.
void ArgExtreme(Conversion& c);

}  // namespace strew::onnx
