#pragma once

#include "sql/token_reader.h"

// Clauses that several statements share.
namespace silt::sql {

// A property's name: a string, or words joined by dots.
std::string ParseOptionName(TokenReader& in);

// (name = value, ...), where the equals signs may be left out.
Options ParseOptions(TokenReader& in);

// PARTITION (a = 1, b), or nothing if none starts here.
std::vector<PartitionItem> ParsePartitionSpec(TokenReader& in);

// The target of a statement that changes a table, which may not name an earlier version.
TableName ParseTarget(TokenReader& in);

// The same, but a path in quotes may stand for delta.`path`.
TableName ParseTargetOrPath(TokenReader& in);

// Dotted names separated by commas, with or without parentheses around them.
std::vector<Name> ParseColumnNames(TokenReader& in);

}  // namespace silt::sql
