#include "commands/clustering.h"

#include <fmt/format.h>

#include "base/json_writer.h"
#include "base/text.h"
#include "log/clustering_domain.h"
#include "log/table_features.h"
#include "log/table_properties.h"

namespace silt {
namespace {

ColumnPath CheckedColumn(const Metadata& metadata, const ColumnPath& written) {
  const std::optional<ColumnPath> path = ResolveColumnPath(metadata.schema, written);
  if (!path) {
    throw Error("DELTA_COLUMN_NOT_FOUND_IN_SCHEMA",
                fmt::format("The table has no column {} to cluster by.", ToString(written)),
                DidYouMean(ToString(written), FieldNames(metadata.schema)));
  }
  const Type& type = FindNestedField(metadata.schema, *path)->type;
  if (!HasBounds(type)) {
    throw Error("DELTA_CLUSTERING_COLUMNS_DATATYPE_NOT_SUPPORTED",
                fmt::format("Column {} is {}, for which files record no minimum and maximum.",
                            ToString(*path), type.ToSql()),
                "Cluster by numbers, strings, dates or timestamps.");
  }
  if (std::ranges::count(TableProperties(metadata).StatsColumns(), *path) == 0) {
    throw Error("DELTA_CLUSTERING_COLUMN_MISSING_STATS",
                fmt::format("The table collects no statistics for {}.", ToString(*path)),
                "Raise delta.dataSkippingNumIndexedCols, or list the column in "
                "delta.dataSkippingStatsColumns.");
  }
  return *path;
}

}  // namespace

void CheckClusteringColumns(const Metadata& metadata, const std::vector<ColumnPath>& columns) {
  for (const ColumnPath& column : columns) CheckedColumn(metadata, column);
}

void SetClusteringColumns(const Context& context, Transaction& transaction,
                          const std::vector<ColumnPath>& columns) {
  const Metadata& metadata = transaction.metadata();
  if (!metadata.partition_columns.empty()) {
    const bool altering =
        transaction.snapshot() &&
        transaction.snapshot()->metadata().partition_columns == metadata.partition_columns;
    throw Error(altering ? "DELTA_ALTER_TABLE_CLUSTER_BY_ON_PARTITIONED_TABLE_NOT_ALLOWED"
                         : "DELTA_CLUSTER_BY_WITH_PARTITIONED_BY",
                "A table cannot be both partitioned and clustered.",
                "Use OPTIMIZE with ZORDER BY on a partitioned table.");
  }
  const int64_t limit =
      context.settings.GetInt("spark.databricks.delta.clusteredTable.numClusteringColumnsLimit");
  if (std::ssize(columns) > limit) {
    throw Error("DELTA_CLUSTER_BY_INVALID_NUM_COLUMNS",
                fmt::format("CLUSTER BY takes at most {} columns, not {}.", limit, columns.size()));
  }
  if (columns.empty() && !Supports(transaction.protocol(), "clustering")) return;
  std::vector<ColumnPath> paths;
  for (const ColumnPath& column : columns) {
    const ColumnPath path = CheckedColumn(metadata, column);
    if (std::ranges::count(paths, path) > 0) {
      throw Error("COLUMN_ALREADY_EXISTS",
                  fmt::format("CLUSTER BY names {} twice.", ToString(column)));
    }
    paths.push_back(path);
  }
  transaction.RequireFeature("clustering");
  transaction.SetDomain(kClusteringDomain, ClusteringConfiguration(metadata, paths));
}

std::string ColumnNamesJson(const std::vector<ColumnPath>& columns) {
  std::string text;
  JsonWriter json(text);
  json.BeginArray();
  for (const ColumnPath& column : columns) json.String(ToString(column));
  json.EndArray();
  return text;
}

std::optional<ColumnPath> ResolveColumnPath(const Schema& schema, const ColumnPath& path) {
  ColumnPath resolved;
  for (const std::string& part : path) {
    resolved.push_back(part);
    const Field* field = FindNestedField(schema, resolved);
    if (!field) return std::nullopt;
    resolved.back() = field->name;
  }
  return resolved;
}

}  // namespace silt
