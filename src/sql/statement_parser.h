#pragma once

#include "sql/token_reader.h"

namespace silt::sql {

// One statement, up to but not including its semicolon.
Statement ParseStatement(TokenReader& in);

}  // namespace silt::sql
