#pragma once

#include <optional>
#include <span>

#include "schema/type.h"

// Spark's ANSI rules for which types meet, and how.
namespace silt {

// The narrowest type that both widen to, if there is one. A string takes the other's side unless
// `promote_strings` is false.
std::optional<Type> WiderType(const Type& a, const Type& b, bool promote_strings = true);

// Whether CAST accepts the pair.
bool CanCast(const Type& from, const Type& to);

// Whether a function's argument converts by itself.
bool CanCastImplicitly(const Type& from, const Type& to);

// Whether no value of a type that is not nested is changed or refused.
bool CanUpcast(const Type& from, const Type& to);

// The decimal that holds every value of an integral or decimal type.
Type AsDecimal(const Type& type);

// DECIMAL(precision, scale), giving up fractional digits, down to six, to stay within 38.
Type AdjustedDecimal(int precision, int scale);

// Whether values can be compared and sorted.
bool IsOrderable(const Type& type);

// `type` with CHAR and VARCHAR as plain strings.
Type WithoutLengths(const Type& type);

}  // namespace silt
