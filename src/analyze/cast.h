#pragma once

#include <string>

#include "analyze/expr.h"

namespace silt {

struct CastOptions {
  TimeZone zone;
  // Whether a value that cannot be cast becomes NULL instead of failing.
  bool lenient = false;
  // The column being stored, for errors.
  std::string column;
  // What errors advise, if not try_cast.
  std::string hint;
};

// Spark's ANSI cast. Throws DATATYPE_MISMATCH if the types allow none.
ExprPtr Cast(const ExprPtr& value, const Type& to, const CastOptions& options = {});

// The type that all of `values` widen to. Throws DATATYPE_MISMATCH, naming `what` they are.
Type CommonType(const Exprs& values, std::string_view what);

// Casts all of `values` to that type.
Exprs Unify(Exprs values, std::string_view what, const TimeZone& zone);

// A condition, where NULL and text are cast. Throws DATATYPE_MISMATCH for other types.
ExprPtr AsCondition(const ExprPtr& value, std::string_view what);

}  // namespace silt
