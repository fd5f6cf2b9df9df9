#include "log/clustering_domain.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>

#include "base/json_writer.h"
#include "log/table_properties.h"

namespace silt {
namespace {

Error Malformed(const std::string& configuration) {
  return Error("DELTA_CORRUPT_LOG_FILE",
               fmt::format("The domain {} does not name columns of the table: {}",
                           kClusteringDomain, configuration));
}

// Spark writes each column as an array of names, whereas the protocol shows a plain name.
std::vector<ColumnPath> ParsePhysicalPaths(const std::string& configuration) {
  std::vector<ColumnPath> paths;
  try {
    simdjson::dom::parser parser;
    for (const simdjson::dom::element column :
         parser.parse(configuration)["clusteringColumns"].get_array()) {
      ColumnPath& path = paths.emplace_back();
      if (column.is_string()) {
        path.emplace_back(column.get_string().value());
      } else {
        for (const simdjson::dom::element name : column.get_array())
          path.emplace_back(name.get_string().value());
      }
    }
  } catch (const simdjson::simdjson_error&) {
    throw Malformed(configuration);
  }
  return paths;
}

}  // namespace

std::vector<ColumnPath> ClusteringColumns(const Snapshot& snapshot) {
  const std::optional<std::string> configuration = snapshot.FindDomain(kClusteringDomain);
  if (!configuration) return {};
  const ColumnMappingMode mode = TableProperties(snapshot.metadata()).column_mapping();
  std::vector<ColumnPath> paths = ParsePhysicalPaths(*configuration);
  for (ColumnPath& path : paths) {
    const Schema* fields = &snapshot.schema();
    for (std::string& name : path) {
      const auto field = std::ranges::find(
          *fields, name, [&](const Field& known) { return PhysicalName(known, mode); });
      if (field == fields->end()) throw Malformed(*configuration);
      name = field->name;
      fields = &field->type.fields();
    }
  }
  return paths;
}

std::string ClusteringConfiguration(const Metadata& metadata,
                                    const std::vector<ColumnPath>& columns) {
  std::string text;
  JsonWriter json(text);
  json.BeginObject().Key("clusteringColumns").BeginArray();
  for (const ColumnPath& column : columns) json.StringArray(PhysicalPath(metadata, column));
  json.EndArray().EndObject();
  return text;
}

}  // namespace silt
