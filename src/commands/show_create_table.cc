#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "commands/column_rules.h"
#include "commands/declared_types.h"
#include "commands/result_rows.h"
#include "commands/statements.h"
#include "log/clustering_domain.h"
#include "log/table_properties.h"

namespace silt {
namespace {

std::string ColumnSql(const Field& field) {
  std::string sql = QuoteIdentifierIfNeeded(field.name) + " " + DeclaredType(field).ToSql() +
                    (field.nullable ? "" : " NOT NULL");
  if (const auto text = field.StringMetadata(kDefaultKey)) sql += " DEFAULT " + *text;
  if (const auto text = field.StringMetadata(kGenerationKey))
    sql += fmt::format(" GENERATED ALWAYS AS ({})", *text);
  if (const auto identity = IdentityOf(field)) {
    sql += fmt::format(" GENERATED {} AS IDENTITY (START WITH {} INCREMENT BY {})",
                       identity->allow_explicit ? "BY DEFAULT" : "ALWAYS", identity->start,
                       identity->step);
  }
  if (const auto comment = field.StringMetadata("comment"))
    sql += " COMMENT " + QuoteString(*comment);
  return sql;
}

bool IsSettable(const std::string& name, const std::string& value) {
  try {
    ValidateProperties({{name, value}});
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::string NameList(const std::vector<ColumnPath>& columns) {
  std::vector<std::string> names;
  for (const ColumnPath& column : columns) names.push_back(ToString(column));
  return fmt::format("({})", fmt::join(names, ", "));
}

}  // namespace

// The statement makes an equal table when it is run.
Result Execute(StatementRun& run, const sql::ShowCreateTable& show) {
  const NamedTable table = run.workspace().OpenTable(show.table);
  const SnapshotPtr snapshot = run.Snapshot(*table.table);
  const Metadata& metadata = snapshot->metadata();
  std::vector<std::string> elements;
  std::vector<std::string> properties;
  std::vector<ColumnPath> partitioning;
  for (const Field& field : metadata.schema) elements.push_back(ColumnSql(field));
  for (const std::string& column : metadata.partition_columns) partitioning.push_back({column});
  for (const auto& [name, value] : metadata.configuration) {
    if (name.starts_with(kConstraintPrefix)) {
      elements.push_back(
          fmt::format("CONSTRAINT {} CHECK ({})",
                      QuoteIdentifierIfNeeded(name.substr(std::strlen(kConstraintPrefix))), value));
    } else if (IsSettable(name, value)) {
      properties.push_back(QuoteString(name) + " = " + QuoteString(value));
    }
  }
  std::string sql = fmt::format("CREATE TABLE {} (\n  {})\nUSING delta\n", table.name(),
                                fmt::join(elements, ",\n  "));
  if (!partitioning.empty()) sql += fmt::format("PARTITIONED BY {}\n", NameList(partitioning));
  if (const auto clustering = ClusteringColumns(*snapshot); !clustering.empty())
    sql += fmt::format("CLUSTER BY {}\n", NameList(clustering));
  if (metadata.description) sql += fmt::format("COMMENT {}\n", QuoteString(*metadata.description));
  if (!table.managed && !table.path.empty())
    sql += fmt::format("LOCATION {}\n", QuoteString(table.table->location()));
  if (!properties.empty())
    sql += fmt::format("TBLPROPERTIES (\n  {})\n", fmt::join(properties, ",\n  "));
  return ResultOf(TextColumns({"createtab_stmt"}), {{sql}});
}

}  // namespace silt
