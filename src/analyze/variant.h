#pragma once

#include "analyze/cast.h"

// Expressions that make a VARIANT or take one apart.
namespace silt {

// If `lenient`, malformed text gives NULL.
ExprPtr ParseJson(const ExprPtr& text, bool lenient);
// The error's message goes on from the text: "is not well-formed JSON". If it returns, that is
// NULL.
using OnMalformedJson = std::function<void(std::string_view text, const Error&)>;
ExprPtr ParseJson(const ExprPtr& text, const std::string& name, OnMalformedJson on_malformed);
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
