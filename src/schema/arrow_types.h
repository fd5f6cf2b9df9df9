#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>

#include "schema/type.h"

namespace silt {

// The plain Arrow layout of a type: 32-bit offsets, 128-bit decimals and microseconds. TIMESTAMP
// is labelled with `zone`. A variant is a struct of the binaries "metadata" and "value"; a
// year-month interval is a month interval, and a day-time interval a duration.
std::shared_ptr<arrow::DataType> ToArrow(const Type& type, const std::string& zone = "UTC");
std::shared_ptr<arrow::Schema> ToArrow(const Schema& schema, const std::string& zone = "UTC");

// The Delta type that holds every value of an Arrow type, whatever its layout. Unsigned integers
// widen, and a timestamp without a zone is TIMESTAMP_NTZ. Throws UNSUPPORTED_ARROWTYPE, naming the
// column, where Delta has no such type.
Type FromArrow(const arrow::DataType& type, const std::string& column = "value");
Schema FromArrow(const arrow::Schema& schema);

}  // namespace silt
