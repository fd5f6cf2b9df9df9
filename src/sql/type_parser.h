#pragma once

#include "sql/token_reader.h"

namespace silt::sql {

Type ParseDataType(TokenReader& in);

// name [:] type [NOT NULL] [COMMENT 'text']
Field ParseField(TokenReader& in);

// The unit that is the next word, singular or plural.
std::optional<IntervalUnit> AcceptIntervalUnit(TokenReader& in);

// unit [TO unit]
Type ParseIntervalUnits(TokenReader& in);

}  // namespace silt::sql
