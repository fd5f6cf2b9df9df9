#include "log/actions.h"

#include <fmt/format.h>

#include "base/text.h"
#include "log/file_stats.h"
#include "storage/uri.h"

namespace silt {

std::optional<std::string_view> FindValue(const StringPairs& pairs, std::string_view key) {
  for (const bool exact : {true, false}) {
    for (const auto& [name, value] : pairs) {
      if (exact ? name == key : EqualsIgnoreCase(name, key)) return value;
    }
  }
  return std::nullopt;
}

std::string DeletionVectorDescriptor::UniqueId() const {
  return storage_type + path_or_inline + (offset ? fmt::format("@{}", *offset) : "");
}

std::optional<int64_t> AddFile::NumRecords() const { return FindJsonInteger(stats, "numRecords"); }

RemoveFile RemoveFile::Of(const AddFile& file, int64_t timestamp, bool data_change) {
  return {file.path,
          timestamp,
          data_change,
          file.partition_values,
          file.size,
          file.tags,
          file.deletion_vector,
          file.base_row_id,
          file.default_row_commit_version};
}

std::string FileKey(std::string_view path, const std::optional<DeletionVectorDescriptor>& vector) {
  return vector ? CanonicalPath(path) + '\0' + vector->UniqueId() : CanonicalPath(path);
}

Schema Metadata::PartitionSchema() const {
  Schema fields;
  for (const std::string& column : partition_columns) {
    const std::optional<size_t> index = FindField(schema, column);
    if (!index) {
      throw Error("DELTA_PARTITION_COLUMN_NOT_FOUND",
                  fmt::format("The partition column {} is not in the table's schema.", column));
    }
    fields.push_back(schema[*index]);
  }
  return fields;
}

void TableActions::Apply(const TableActions& later) {
  if (later.protocol) protocol = later.protocol;
  if (later.metadata) metadata = later.metadata;
  for (const auto& [app_id, transaction] : later.transactions) transactions[app_id] = transaction;
  for (const auto& [name, domain] : later.domains) domains[name] = domain;
}

}  // namespace silt
