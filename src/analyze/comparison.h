#pragma once

#include <string>

#include "analyze/expr.h"

namespace silt {

// Casts values that are to be compared with each other to one type. Where that is exact it casts
// the literals instead of the column, so that the filter can skip files.
Exprs UnifyForComparison(Exprs values, std::string_view what, const TimeZone& zone);

// `symbol` is one of = != < <= > >= <=>.
ExprPtr Compare(const std::string& symbol, ExprPtr left, ExprPtr right, const TimeZone& zone);

// Equal variants may differ in their bytes, so nothing may tell them apart by those.
void RequireNoVariant(const Type& type, std::string_view what,
                      const char* error_class = "DATATYPE_MISMATCH.INVALID_ORDERING_TYPE");

// Throws DATATYPE_MISMATCH for a type that has no order.
void RequireOrderable(const Type& type, std::string_view what);

// `text` with spaces appended up to `length` characters.
ExprPtr PadToLength(const ExprPtr& text, int length);

}  // namespace silt
