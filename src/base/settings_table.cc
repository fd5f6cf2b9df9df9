#include <algorithm>

#include "base/settings.h"

namespace silt {
namespace {

using enum SettingKind;

#define DELTA_SETTING(name) "spark.databricks.delta." name

constexpr SettingSpec kSettings[] = {
    // Resources
    {"silt.threads", kPositive, "", "Threads that a statement uses. Unset: one per core."},
    {"silt.memoryLimit", kBytes, "",
     "Memory that a statement uses before it spills. Unset: half of the machine's."},
    {"silt.spillDirectory", kText, "",
     "Where spilled data goes. Unset: the system's temporary folder."},

    // SQL
    {"spark.sql.session.timeZone", kTimeZone, "UTC",
     "The zone in which timestamps are read and shown."},
    {"spark.sql.ansi.enabled", kChoice, "true", "Silt has only ANSI mode.", "true"},
    {"spark.sql.caseSensitive", kChoice, "false", "Names never depend on case.", "false"},

    // Writing
    {"spark.sql.storeAssignmentPolicy", kChoice, "ANSI",
     "Which casts an insert applies. STRICT allows only lossless ones; LEGACY stores NULL for what "
     "cannot be cast.",
     "ANSI|STRICT|LEGACY"},
    {"spark.sql.sources.partitionOverwriteMode", kChoice, "static",
     "Whether INSERT OVERWRITE replaces only the partitions that receive rows.", "static|dynamic"},
    {"spark.sql.files.maxRecordsPerFile", kCount, "0",
     "The most rows in a written file. 0: no limit."},
    {"silt.replaceWhere.unmatchedRows", kChoice, "error",
     "What REPLACE WHERE does with source rows outside its predicate.", "error|ignore"},
    {"silt.truncateNanoseconds", kBoolean, "false",
     "Whether Arrow timestamps finer than a microsecond are cut instead of refused."},
    {DELTA_SETTING("dynamicPartitionOverwrite.enabled"), kBoolean, "true",
     "Whether dynamic partition overwrite is allowed."},
    {DELTA_SETTING("replaceWhere.constraintCheck.enabled"), kBoolean, "true",
     "If false, REPLACE WHERE also inserts source rows outside its predicate."},
    {DELTA_SETTING("schema.autoMerge.enabled"), kBoolean, "false",
     "Whether inserts add the source's new columns to the table."},
    {DELTA_SETTING("write.txnAppId"), kText, "",
     "Makes writes idempotent, together with write.txnVersion."},
    {DELTA_SETTING("write.txnVersion"), kCount, "",
     "A write is skipped if the table has seen this version of write.txnAppId, or a later one."},
    {DELTA_SETTING("write.txnVersion.autoReset.enabled"), kBoolean, "false",
     "Whether write.txnVersion is unset after each write."},
    {DELTA_SETTING("commitInfo.userMetadata"), kText, "", "Text recorded with each commit."},

    // Optimized writes
    {DELTA_SETTING("optimizeWrite.enabled"), kBoolean, "",
     "Whether writes gather each partition's rows into few files. Overrides the table's property."},
    {DELTA_SETTING("optimizeWrite.binSize"), kMebibytes, "512",
     "In-memory size of each file of an optimized write. A bare number is MiB."},

    // OPTIMIZE
    {DELTA_SETTING("optimize.minFileSize"), kBytes, "1073741824",
     "OPTIMIZE takes files smaller than this."},
    {DELTA_SETTING("optimize.maxFileSize"), kBytes, "1073741824",
     "The size of the files that OPTIMIZE writes."},
    {"silt.optimize.layout", kChoice, "tiles", "How ZORDER BY and CLUSTER BY arrange rows.",
     "tiles|zorder"},

    // Auto compaction
    {DELTA_SETTING("autoCompact.enabled"), kBoolean, "",
     "Whether writes compact small files afterwards. Overrides the table's property.", "",
     "DELTA_INVALID_AUTO_COMPACT_TYPE"},
    {DELTA_SETTING("autoCompact.maxFileSize"), kBytes, "134217728",
     "The size of the files that auto compaction writes."},
    {DELTA_SETTING("autoCompact.minNumFiles"), kCount, "50",
     "How many small files in a partition start an auto compaction."},

    // Data skipping
    {DELTA_SETTING("stats.collect"), kBoolean, "true", "Whether written files get statistics."},
    {DELTA_SETTING("stats.skipping"), kBoolean, "true",
     "Whether statistics are used to skip files."},

    // The log
    {DELTA_SETTING("checkpoint.partSize"), kPositive, "",
     "Actions per checkpoint part or sidecar."},
    {DELTA_SETTING("deltaLog.minorCompaction.useForReads"), kBoolean, "true",
     "Whether log compaction files are read."},
};

#undef DELTA_SETTING

// A name that ends in a dot stands for every setting below it.
constexpr std::string_view kIgnoredSparkSettings[] = {
    "spark.databricks.adaptive.",
    "spark.databricks.io.cache.",
    "spark.databricks.photon.",
    "spark.default.parallelism",
    "spark.driver.",
    "spark.dynamicAllocation.",
    "spark.executor.",
    "spark.sql.adaptive.",
    "spark.sql.autoBroadcastJoinThreshold",
    "spark.sql.broadcastTimeout",
    "spark.sql.cbo.",
    "spark.sql.execution.arrow.",
    "spark.sql.files.maxPartitionBytes",
    "spark.sql.files.openCostInBytes",
    "spark.sql.join.preferSortMergeJoin",
    "spark.sql.shuffle.partitions",
};

}  // namespace

std::span<const SettingSpec> AllSettings() { return kSettings; }

bool IsIgnoredSparkSetting(std::string_view name) {
  return std::ranges::any_of(kIgnoredSparkSettings, [&](std::string_view ignored) {
    return ignored.ends_with('.') ? name.starts_with(ignored) : name == ignored;
  });
}

}  // namespace silt
