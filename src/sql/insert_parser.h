#pragma once

#include "sql/token_reader.h"

namespace silt::sql {

// What follows INSERT. `with` is the WITH clause that stood before it.
Statement ParseInsert(TokenReader& in, std::vector<CommonTable> with);

}  // namespace silt::sql
