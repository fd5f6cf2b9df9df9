#pragma once

#include <string>

#include "base/json_writer.h"
#include "log/actions.h"

namespace silt {

// An action's fields, as one JSON object.
void WriteJson(const Protocol& protocol, JsonWriter& json);
void WriteJson(const Metadata& metadata, JsonWriter& json);

// One line per action.
std::string ToJsonLines(const TableActions& actions);
// The commitInfo action comes first, as in-commit timestamps require.
std::string ToJsonLines(const CommitActions& commit);

}  // namespace silt
