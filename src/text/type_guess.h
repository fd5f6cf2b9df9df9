#pragma once

#include <vector>

#include "text/csv_rows.h"
#include "text/field_parser.h"

namespace silt {

// The type of a CSV column: the first of BOOLEAN, BIGINT, DOUBLE, DATE and TIMESTAMP that has every
// value seen, or else STRING.
class TypeGuess {
 public:
  void See(const CsvRows& rows, size_t column, const Spelling& spelling);
  Type type() const;

 private:
  std::vector<TypeKind> possible_ = {TypeKind::kBoolean, TypeKind::kLong, TypeKind::kDouble,
                                     TypeKind::kDate, TypeKind::kTimestamp};
  bool has_value_ = false;
};

}  // namespace silt
