#pragma once

#include <string>

#include "base/json_writer.h"
#include "log/actions.h"

namespace silt {

// An action's fields, as one JSON object.
void WriteJson(const Protocol& protocol, JsonWriter& json);
void WriteJson(const Metadata& metadata, JsonWriter& json);

std::string ToJson(const Metadata& metadata);
// Into an object that the caller has begun.
void WriteFields(const CommitInfo& info, JsonWriter& json);

// One line per action.
std::string ToJsonLines(const TableActions& actions);
// The commitInfo action comes first, as in-commit timestamps require.
std::string ToJsonLines(const CommitActions& commit);

}  // namespace silt
