#pragma once

#include "sql/token_reader.h"

namespace silt::sql {

// What follows a function's name, which is in lower case: its arguments, in whatever syntax that
// function has, and any FILTER or OVER.
ExprPtr ParseCall(TokenReader& in, const std::string& function, SourcePosition position);

// (a, b AS name): an item with a name is a named argument.
std::vector<ExprPtr> ParseStructItems(TokenReader& in);

// A window's name, or its definition in parentheses.
Window ParseWindow(TokenReader& in);

}  // namespace silt::sql
