// The vocabulary that the files of ONNX's bridges share.
#pragma once

#include "bridges/conversion.h"

namespace strew::onnx {

// The last two concern only 8-bit floats.
inline constexpr const char* kBookkeeping[] = {"opset", "saturate", "round_mode"};

// `c.Start`, for up to three inputs, and the same with its result as a temporary.
Conversion& Start(Conversion& c, const char* op, ValueId x, ValueId y = kNone, ValueId z = kNone);
ValueId Apply(Conversion& c, const char* op, ValueId x, ValueId y = kNone, ValueId z = kNone);

// A scalar constant with the dtype of `like`.
ValueId Number(Conversion& c, double number, ValueId like);
ValueId Int64(Conversion& c, int64_t integer);
double NumberAttribute(Conversion& c, const char* name, double fallback);
// The dtype that the attribute gives as a TensorProto.DataType.
DType DTypeAttribute(Conversion& c, const char* name);

ValueId ShapeVector(Conversion& c, ValueId x);
// 0, 1, 2 and so on, as int32, in the shape that is read from `source`.
ValueId Positions(Conversion& c, Reading reading, ValueId source);
// `x` backwards along the axis that the node `axis` holds.
Conversion& StartFlip(Conversion& c, ValueId x, ValueId axis);
// A vector as a view that broadcasts along `axis` of `like`. Any other rank stays as it is.
ValueId Along(Conversion& c, ValueId vector, ValueId like, int64_t axis);

// Early opsets give axes as an attribute, and later ones as an input.
Conversion& WithAxes(Conversion& c, Reading reading);
Conversion& WithReducedAxes(Conversion& c);

// Ends the op that was started with a result of `dtype`, where its own would be `wide`.
void BindAs(Conversion& c, DType wide, DType dtype);
// Makes `value`, as `dtype`, the output in `slot`, if the node has one there. It must in "0".
void BindIfAsked(Conversion& c, const char* slot, ValueId value, DType dtype);

// Bridges for the `op` of their row in a table.
void Unary(Conversion& c);
void Binary(Conversion& c);
// ArgMax, or ArgMin where the row has no `op`.
void ArgExtreme(Conversion& c);

}  // namespace strew::onnx
