#pragma once

#include "analyze/cast.h"

// Expressions that make a VARIANT or take one apart.
namespace silt {

// If `lenient`, malformed text gives NULL.
ExprPtr ParseJson(const ExprPtr& text, bool lenient);
ExprPtr JsonOfVariant(const ExprPtr& variant, const TimeZone& zone);
ExprPtr IsVariantNull(const ExprPtr& variant);

// The part that `path` names, or the whole if that is null, as a `type`. NULL if there is none.
ExprPtr VariantGet(const ExprPtr& variant, const ExprPtr& path, const Type& type,
                   const CastOptions& options);

// Arrow has a VARIANT as a struct of two binaries. Their bytes are checked.
bool HasVariantParts(const Type& type);
ExprPtr VariantOfParts(const ExprPtr& parts);

// For a value that is not nested.
ExprPtr CastToVariant(const ExprPtr& value);

}  // namespace silt
