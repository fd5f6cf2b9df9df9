#pragma once

#include <string>

#include "analyze/functions/function.h"

// Aggregate and window calls, with what follows their arguments.
namespace silt {

struct AggregateCall {
  // The engine's call, ending in its closing parenthesis.
  std::string sql;
  Exprs args;
  Type type;
  // Rows for which this is not true are left out, on top of the call's own FILTER.
  ExprPtr condition;
  // Whether WITHIN GROUP orders the input.
  bool takes_order = false;
};

// An aggregate node, or a window node if the call has OVER.
ExprPtr CallAggregate(const Call& call, AggregateCall aggregate);

// A ranking or offset function over the call's window.
ExprPtr CallWindow(const Call& call, std::string sql);

}  // namespace silt
