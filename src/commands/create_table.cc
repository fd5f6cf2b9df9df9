#include "commands/create_table.h"

#include <fmt/format.h>

#include "base/json_writer.h"
#include "base/text.h"
#include "commands/clustering.h"
#include "commands/column_rules.h"
#include "commands/declared_types.h"
#include "commands/new_rows.h"
#include "commands/result_rows.h"
#include "commands/row_removal.h"
#include "commands/statements.h"
#include "commands/store_assignment.h"
#include "log/clustering_domain.h"
#include "log/table_properties.h"
#include "storage/file_pattern.h"

namespace silt {
namespace {

constexpr char kMappingMode[] = "delta.columnMapping.mode";

// A copy of a table's definition starts with no rows, so nothing about its files carries over.
Schema WithoutHistory(Schema schema) {
  for (Field& field : schema) {
    for (const std::string_view key : {std::string_view(kHighWaterMarkKey), kPhysicalNameKey,
                                       kFieldIdKey, std::string_view("delta.typeChanges")})
      field.metadata.erase(std::string(key));
    if (field.type.is_nested())
      field.type = field.type.WithFields(WithoutHistory(field.type.fields()));
  }
  return schema;
}

// The feed reads a commit's removed files by the physical names that the table has after it.
void CheckFeedCanFollow(const Metadata& old, const Metadata& metadata) {
  const TableProperties properties(metadata);
  const ColumnMappingMode mode = properties.column_mapping();
  if (mode == ColumnMappingMode::kNone || !properties.IsOn("delta.enableChangeDataFeed")) return;
  const auto refusal = [](const std::string& change) {
    return Error(
        "DELTA_BLOCK_COLUMN_MAPPING_AND_CDC_OPERATION",
        fmt::format(
            "This {}, so with column mapping the change data feed could not give the old rows.",
            change),
        "Replace the table with delta.enableChangeDataFeed set to false, and turn that on "
        "afterwards.");
  };
  if (TableProperties(old).column_mapping() != mode)
    throw refusal("gives the columns new physical names");
  const Schema now = PhysicalSchema(metadata.schema, mode);
  for (const Field& column : old.schema) {
    if (!FindField(now, PhysicalName(column, mode)))
      throw refusal("drops, respells or retypes the column " + QuoteIdentifier(column.name));
  }
}

class CreateCommand {
 public:
  CreateCommand(StatementRun& run, const sql::CreateTable& create, const WriterOptions& options,
                std::optional<std::string> write_mode)
      : run_(run),
        workspace_(run.workspace()),
        create_(create),
        options_(options),
        write_mode_(std::move(write_mode)) {}

  Result Run() {
    const std::optional<NamedTable> found =
        workspace_.FindTable(create_.table, workspace_.current_schema());
    target_ = found ? *found : NewTarget();
    if (found) return Create(true);
    const TableEntry entry{target_.table->location(), target_.managed};
    Result result;
    try {
      result = Create(false);
    } catch (const std::exception&) {
      if (entry.managed) workspace_.catalog().ReleaseLocation(entry);
      throw;
    }
    try {
      AddName(entry);
    } catch (const Error& error) {
      if (entry.managed && error.error_class() != "DELTA_COMMIT_OUTCOME_UNKNOWN")
        workspace_.catalog().DeleteData(entry);
      throw;
    }
    return result;
  }

 private:
  // `found` says whether the name leads somewhere already.
  Result Create(bool found) {
    if (found && create_.location && workspace_.TableAt(*create_.location) != target_.table &&
        !create_.if_not_exists && (create_.or_replace || target_.path.empty())) {
      throw Error("DELTA_TABLE_LOCATION_MISMATCH",
                  fmt::format("{} is at {}, not at {}.", target_.name(), target_.table->location(),
                              *create_.location));
    }
    // A name in the catalog is answer enough, and a DROP may be deleting its log right now.
    const bool is_named = found && !target_.path.empty();
    if (!is_named || create_.or_replace) snapshot_ = run_.FindSnapshot(*target_.table);
    const bool exists = is_named || (found && snapshot_);
    if (exists && create_.if_not_exists) return NoRows();
    if (exists && !create_.or_replace) throw TableExists(create_.table);
    if (!exists && create_.must_exist)
      throw Error("TABLE_OR_VIEW_NOT_FOUND",
                  fmt::format("There is no table {} to replace.", target_.name()),
                  "Use CREATE OR REPLACE TABLE.");
    // A folder that the catalog chose has a table only if a writer just made one there by its path.
    if (!found && target_.managed && snapshot_) throw TableExists(create_.table);

    const bool adopts = snapshot_ && !create_.or_replace;
    if (adopts) CheckSameDefinition();
    return adopts ? NoRows() : Write();
  }

  void AddName(const TableEntry& entry) {
    Catalog& catalog = workspace_.catalog();
    if (!catalog.AddTable(target_.path, entry)) throw TableExists(create_.table);
    const CatalogPath schema(target_.path.begin(), target_.path.end() - 1);
    bool has_schema = true;
    try {
      has_schema = catalog.HasNamespace(schema);
    } catch (const Error&) {
      // The name stands, and its schema was there a moment ago.
    }
    if (has_schema || !catalog.Remove(target_.path, entry)) return;
    throw Error("SCHEMA_NOT_FOUND",
                fmt::format("The schema {} was dropped by someone else.", ToString(schema)));
  }

  NamedTable NewTarget() const {
    CatalogPath path = workspace_.Qualify(create_.table.parts, 3);
    auto table = workspace_.TableAt(create_.location ? *create_.location
                                                     : workspace_.catalog().ClaimLocation(path));
    return {std::move(table), std::move(path), !create_.location};
  }

  Metadata Define() {
    Metadata metadata;
    if (create_.like) {
      const SnapshotPtr model = run_.Snapshot(*workspace_.OpenTable(*create_.like).table);
      metadata = {.description = model->metadata().description,
                  .schema = WithoutHistory(model->schema()),
                  .partition_columns = model->metadata().partition_columns,
                  .configuration = model->metadata().configuration};
      std::erase_if(metadata.configuration, [](const auto& property) {
        return property.first.find("Enablement") != std::string::npos ||
               property.first.ends_with("maxColumnId");
      });
      if (std::vector<ColumnPath> columns = ClusteringColumns(*model); !columns.empty())
        cluster_by_ = std::move(columns);
    } else if (create_.query) {
      source_ = run_.Bind(*create_.query);
      metadata.schema = AsNewColumnType(Type::Struct(source_.schema())).fields();
    }
    for (const sql::ColumnDefinition& column : create_.columns)
      metadata.schema.push_back(StoredSchema({DefineColumn(column)})[0]);
    if (write_mode_ && snapshot_)
      std::tie(metadata.description, metadata.configuration) =
          std::tie(snapshot_->metadata().description, snapshot_->metadata().configuration);
    if (create_.comment) metadata.description = create_.comment;
    if (create_.cluster_by) cluster_by_ = create_.cluster_by;
    if (!create_.partitioned_by.empty()) metadata.partition_columns = create_.partitioned_by;
    for (const std::string& column : metadata.partition_columns) {
      if (!FindField(metadata.schema, column)) {
        throw Error(
            "COLUMN_NOT_DEFINED_IN_TABLE",
            fmt::format("The partition column {} is not among the table's columns.", column),
            DidYouMean(column, FieldNames(metadata.schema)));
      }
    }
    for (auto& [name, value] : ValidateProperties(create_.properties))
      metadata.configuration[name] = value;
    for (const sql::CheckConstraint& constraint : create_.constraints)
      metadata.configuration[kConstraintPrefix + ToLower(constraint.name)] =
          constraint.condition.text;
    return metadata;
  }

  Error NotEmpty(std::string_view holds, std::string hint) const {
    return Error("DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION",
                 fmt::format("{} already holds {}.", target_.table->location(), holds),
                 std::move(hint));
  }

  // Naming an existing table must not seem to have changed it.
  void CheckSameDefinition() {
    if (create_.query)
      throw NotEmpty("a Delta table", "Use CREATE OR REPLACE TABLE to overwrite it.");
    const Metadata& existing = snapshot_->metadata();
    const Metadata wanted = create_.columns.empty() && !create_.like
                                ? Metadata{.configuration = ValidateProperties(create_.properties)}
                                : Define();
    const auto differs = [&](const char* error_class, const char* what) {
      return Error(error_class,
                   fmt::format("The table at {} has {} than this statement gives.",
                               target_.table->location(), what),
                   "To name it as it is, give only LOCATION.");
    };
    const auto same_field = [](const Field& a, const Field& b) {
      return EqualsIgnoreCase(a.name, b.name) && a.type == b.type && a.nullable == b.nullable;
    };
    if (!wanted.schema.empty() && !std::ranges::equal(wanted.schema, existing.schema, same_field))
      throw differs("DELTA_CREATE_TABLE_SCHEME_MISMATCH", "other columns");
    if ((!wanted.schema.empty() || !create_.partitioned_by.empty()) && !create_.like &&
        !std::ranges::equal(create_.partitioned_by, existing.partition_columns, EqualsIgnoreCase)) {
      throw differs("DELTA_CREATE_TABLE_WITH_DIFFERENT_PARTITIONING", "other partition columns");
    }
    for (const auto& [name, value] : wanted.configuration) {
      const auto current = existing.configuration.find(name);
      const bool is_stored = !name.starts_with("delta.feature.") && !name.starts_with("delta.min");
      if (is_stored && (current == existing.configuration.end() || current->second != value))
        throw differs("DELTA_CREATE_TABLE_WITH_DIFFERENT_PROPERTY", "other properties");
    }
  }

  // VACUUM deletes whatever a table's folder holds beside its own files.
  void CheckLocationIsFree() const {
    for (const FileInfo& entry : ListTree(*target_.table->store())) {
      const bool hidden = entry.key.starts_with('_') || entry.key.starts_with('.');
      const bool may_be_racing_write =
          (write_mode_ || target_.managed) && entry.key.ends_with(".parquet");
      if (entry.kind != EntryKind::kFolder && !hidden && !may_be_racing_write)
        throw NotEmpty("other files, such as " + entry.key, "Choose an empty folder.");
    }
  }

  Result Write() {
    Metadata metadata = Define();
    if (metadata.schema.empty()) {
      throw Error("DELTA_CREATE_EXTERNAL_TABLE_WITHOUT_SCHEMA",
                  fmt::format("There is no Delta table at {}, and no columns for a new one.",
                              target_.table->location()),
                  "List the columns, or add AS and a query.");
    }
    if (!snapshot_) CheckLocationIsFree();
    if (snapshot_ && !write_mode_) {
      // Column mapping cannot be turned off, so a table that replaces another keeps it.
      const std::string mode = TableProperties(snapshot_->metadata()).Find(kMappingMode).value();
      if (mode != "none") metadata.configuration.emplace(kMappingMode, mode);
      metadata.configuration.merge(
          ValidateProperties(run_.context().settings.DefaultTableProperties()));
    }
    if (snapshot_) metadata.schema = InheritColumnMapping(metadata.schema, snapshot_->schema());
    ValidateRules(metadata, run_);
    Transaction transaction(run_.context(), *target_.table, snapshot_);
    if (create_.query && IsRepeatedWrite(run_, options_, transaction)) return InsertedRows(0);
    std::optional<Removal> removal;
    if (snapshot_) {
      transaction.CheckCanRemoveRows();
      removal = RemovePartitions(run_.context(), transaction, Predicate::Constant(true));
    }
    transaction.UpdateMetadata(std::move(metadata));
    if (removal && (removal->files > 0 || create_.query))
      CheckFeedCanFollow(snapshot_->metadata(), transaction.metadata());
    if (cluster_by_ || (snapshot_ && !ClusteringColumns(*snapshot_).empty() &&
                        transaction.metadata().partition_columns.empty())) {
      SetClusteringColumns(run_.context(), transaction,
                           cluster_by_.value_or(std::vector<ColumnPath>()));
    } else if (snapshot_ && snapshot_->FindDomain(kClusteringDomain)) {
      transaction.RemoveDomain(kClusteringDomain);
    }
    WrittenFiles written;
    if (create_.query) {
      std::vector<GivenColumn> given;
      for (const NamedExpr& column : source_.columns) given.push_back({column.expr});
      written = NewRows(run_, transaction, source_.plan, given, false).Write(options_.files);
    }
    try {
      CommitWrite(run_, *target_.table, transaction,
                  Describe(transaction.metadata(), written, removal), options_, written.files);
    } catch (const Error& error) {
      if (snapshot_ || !error.error_class().starts_with("DELTA_PROTOCOL_CHANGED")) throw;
      throw TableExists(create_.table);
    }
    return create_.query ? InsertedRows(written.rows) : NoRows();
  }

  Operation Describe(const Metadata& metadata, const WrittenFiles& written,
                     const std::optional<Removal>& removal) const {
    Operation operation{fmt::format(
        "{} TABLE{}",
        create_.must_exist ? "REPLACE" : (create_.or_replace ? "CREATE OR REPLACE" : "CREATE"),
        create_.query ? " AS SELECT" : "")};
    JsonWriter(operation.parameters["partitionBy"]).StringArray(metadata.partition_columns);
    if (write_mode_) {
      operation.name = "WRITE";
      operation.parameters["mode"] = *write_mode_;
    } else {
      JsonWriter(operation.parameters["properties"]).StringMap(metadata.configuration);
      operation.parameters["clusterBy"] =
          ColumnNamesJson(cluster_by_.value_or(std::vector<ColumnPath>()));
      operation.parameters["isManaged"] = target_.managed ? "true" : "false";
      if (metadata.description) operation.parameters["description"] = *metadata.description;
    }
    if (create_.query)
      operation.metrics = {{"numFiles", std::ssize(written.files)},
                           {"numOutputRows", written.rows},
                           {"numOutputBytes", written.bytes}};
    if (removal)
      operation.metrics.insert(
          {{"numRemovedFiles", removal->files}, {"numRemovedBytes", removal->bytes}});
    return operation;
  }

  StatementRun& run_;
  Workspace& workspace_;
  const sql::CreateTable& create_;
  const WriterOptions& options_;
  const std::optional<std::string> write_mode_;
  NamedTable target_;
  SnapshotPtr snapshot_;
  Relation source_;
  std::optional<std::vector<ColumnPath>> cluster_by_;
};

}  // namespace

Result Execute(StatementRun& run, const sql::CreateTable& create) {
  try {
    return CreateCommand(run, create, WriterOptions({}, run.context().settings), std::nullopt)
        .Run();
  } catch (const Error& error) {
    if (create.if_not_exists && error.error_class() == "TABLE_OR_VIEW_ALREADY_EXISTS")
      return NoRows();
    throw;
  }
}

Result CreateTableForWrite(StatementRun& run, const sql::CreateTable& create,
                           const WriterOptions& options, const std::string& mode) {
  return CreateCommand(run, create, options, mode).Run();
}

}  // namespace silt
