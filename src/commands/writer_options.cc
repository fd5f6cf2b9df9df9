#include "commands/writer_options.h"

#include <fmt/format.h>

#include "base/option_map.h"
#include "base/text.h"
#include "commands/optimize.h"

namespace silt {
namespace {

std::optional<SetTransaction> AppVersion(const std::optional<std::string>& app_id,
                                         std::optional<int64_t> version) {
  if (app_id.has_value() != version.has_value()) {
    throw Error("DELTA_INVALID_IDEMPOTENT_WRITES_OPTIONS",
                "An idempotent write needs both txnAppId and txnVersion.");
  }
  return app_id ? std::optional(SetTransaction{*app_id, *version}) : std::nullopt;
}

}  // namespace

WriterOptions::WriterOptions(const std::map<std::string, std::string>& given,
                             const Settings& settings) {
  OptionMap options(given);
  files.optimize_write = options.TakeBool("optimizeWrite");
  files.max_records_per_file = options.TakeInt("maxRecordsPerFile");
  merge_schema = options.TakeBool("mergeSchema")
                     .value_or(settings.GetBool("spark.databricks.delta.schema.autoMerge.enabled"));
  overwrite_schema = options.TakeBool("overwriteSchema").value_or(false);
  user_metadata = options.Take("userMetadata");

  const std::optional<std::string> mode = options.Take("partitionOverwriteMode");
  dynamic_overwrite = EqualsIgnoreCase(
      mode.value_or(settings.Get("spark.sql.sources.partitionOverwriteMode")), "dynamic");
  dynamic_by_option = mode && dynamic_overwrite;
  if (mode && !dynamic_overwrite && !EqualsIgnoreCase(*mode, "static")) {
    throw Error("DELTA_ILLEGAL_OPTION",
                fmt::format("'{}' is not a valid partitionOverwriteMode.", *mode),
                "It takes static or dynamic.");
  }

  app_version = AppVersion(options.Take("txnAppId"), options.TakeInt("txnVersion"));
  if (!app_version)
    app_version = AppVersion(settings.Find("spark.databricks.delta.write.txnAppId"),
                             settings.FindInt("spark.databricks.delta.write.txnVersion"));
  options.RefuseOthers("A write");
}

bool IsRepeatedWrite(StatementRun& run, const WriterOptions& options, Transaction& transaction) {
  run.workspace().used_app_version() = true;
  if (!options.app_version) return false;
  if (transaction.ReadAppVersion(options.app_version->app_id) >= options.app_version->version)
    return true;
  transaction.SetAppVersion(options.app_version->app_id, options.app_version->version);
  return false;
}

void CommitWrite(StatementRun& run, Table& table, Transaction& transaction, Operation operation,
                 const WriterOptions& options, std::span<const AddFile> added) {
  if (transaction.empty()) return;
  run.ReportReads(transaction);
  operation.user_metadata = options.user_metadata;
  const SnapshotPtr committed = transaction.Commit(operation);
  const bool blind_append =
      !operation.metrics.contains("numRemovedFiles") && operation.name != "MERGE";
  if (auto notice = AutoCompact(run.context(), run.workspace().engine(), table, committed, added,
                                blind_append, run.workers()))
    run.notices().push_back(*std::move(notice));
}

}  // namespace silt
