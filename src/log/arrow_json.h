#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>

#include "base/json_writer.h"

// A checkpoint holds in columns what a commit holds in JSON. Going through JSON lets one parser
// and one writer serve both, for the actions of which there are few.
namespace silt {

// Writes one element the way that the log spells it. A struct's null fields are left out.
void WriteElement(const arrow::Array& array, int64_t row, JsonWriter& json);

// One row per line of JSON. `type` is a struct of structs, maps, lists, strings, integers and
// booleans; a missing field is null.
std::shared_ptr<arrow::StructArray> JsonLinesToArrow(const std::string& lines,
                                                     const std::shared_ptr<arrow::DataType>& type);

}  // namespace silt
