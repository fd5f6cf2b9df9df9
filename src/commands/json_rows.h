#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>

#include "base/context.h"
#include "schema/type.h"

namespace silt {

// A statement's result from one JSON object per line. Timestamps are in microseconds, and a field
// that is left out is NULL.
std::shared_ptr<arrow::Table> RowsFromJson(const Context& context, const Schema& schema,
                                           const std::string& lines);

}  // namespace silt
