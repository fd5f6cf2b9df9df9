#pragma once

#include "analyze/plan.h"

// CHAR and VARCHAR are not Delta types: a table's schema says STRING, and keeps what was declared
// in the column's metadata.
namespace silt {

// The type of a stored field, with its CHAR and VARCHAR lengths put back.
Type DeclaredType(const Field& stored);
Schema DeclaredSchema(Schema stored);
Schema StoredSchema(Schema declared);

bool HasLengths(const Type& declared);

// The stored values that read back as `value` does, the padded one last. Only a CHAR has several.
std::vector<Value> Spellings(const Value& value, const Field& stored);

// `rows`, whose first columns are those of `stored`, as queries see them: CHAR padded to its
// length.
Relation PadCharColumns(Relation rows, const Schema& stored);

}  // namespace silt
