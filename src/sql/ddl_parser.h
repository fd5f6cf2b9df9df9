#pragma once

#include "sql/token_reader.h"

// Each reads what follows its statement's first word, except ParseCreate, which reads that too.
namespace silt::sql {

Statement ParseCreate(TokenReader& in);
Statement ParseAlter(TokenReader& in);
Statement ParseDrop(TokenReader& in);
Statement ParseComment(TokenReader& in);

}  // namespace silt::sql
