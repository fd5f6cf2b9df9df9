#pragma once

#include <optional>

#include "sql/token_reader.h"

namespace silt::sql {

// The literal or parameter that starts here, if one does. A minus sign belongs to a number.
std::optional<Literal> AcceptLiteral(TokenReader& in);

}  // namespace silt::sql
