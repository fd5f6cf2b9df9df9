#pragma once

#include <vector>

#include "base/thread_pool.h"
#include "text/csv_rows.h"
#include "text/field_parser.h"

namespace silt {

// The type of a CSV column: the first of BOOLEAN, BIGINT, DOUBLE, DATE and TIMESTAMP that has every
// value seen, or else STRING.
class TypeGuess {
 public:
  void See(const CsvRows& rows, size_t column, const Spelling& spelling);
  void Merge(const TypeGuess& other);
  Type type() const;

 private:
  std::vector<TypeKind> possible_ = {TypeKind::kBoolean, TypeKind::kLong, TypeKind::kDouble,
                                     TypeKind::kDate, TypeKind::kTimestamp};
  bool has_value_ = false;
};

struct CsvSample {
  std::vector<TypeGuess> columns;
  size_t rows = 0;
};

// Looks at the start of a file, and at `least_rows` if it has them.
CsvSample SampleCsv(const CsvFile& file, const Spelling& spelling, size_t least_rows,
                    ThreadPool& pool);

}  // namespace silt
