#include "engine/database.h"

#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/main/valid_checker.hpp>

#include "base/uuid.h"
#include "engine/arrow_source.h"
#include "engine/csv_scan.h"
#include "engine/delta_scan.h"
#include "engine/kernel_function.h"
#include "engine/store_file_system.h"
#include "sql/parser.h"

namespace silt {

Database::Limits Database::Limits::Of(const Context& context) {
  return {context.pool.size(), context.memory.engine_share(), SpillDirectory(context.settings)};
}

Database::Database(const Context& context) : limits_(Limits::Of(context)) {
  duckdb::DBConfig config;
  config.options.maximum_threads = limits_.threads;
  config.options.maximum_memory = limits_.memory;
  // DuckDB makes this folder when it first spills, and removes it at the end.
  config.options.temporary_directory = limits_.spill_directory + "/silt-" + RandomUuid();
  for (const char* option : {"autoinstall_known_extensions", "autoload_known_extensions",
                             "enable_external_file_cache"}) {
    config.SetOptionByName(option, false);
  }
  // Silt's parser has its own limit, and lowering makes several levels of each.
  config.SetOptionByName("max_expression_depth", duckdb::Value::UBIGINT(8 * sql::kMaxNestingDepth));
  duckdb_ = std::make_unique<duckdb::DuckDB>(nullptr, &config);

  duckdb::DatabaseInstance& instance = *duckdb_->instance;
  instance.GetFileSystem().RegisterSubSystem(MakeStoreFileSystem());
  // A binary column stays binary, whatever else a footer says of it.
  instance.config.SetOptionByName("enable_geoparquet_conversion", false);
  instance.config.SetOptionByName("TimeZone", kZone);
  duckdb::ExtensionLoader loader(instance, "silt");
  loader.RegisterFunction(DeltaScanFunction(instance));
  loader.RegisterFunction(ArrowScanFunction());
  loader.RegisterFunction(CsvScanFunction());
  for (const duckdb::ScalarFunction& function : KernelFunctions())
    loader.RegisterFunction(function);
}

bool Database::Serves(const Context& context) const {
  return limits_ == Limits::Of(context) && !duckdb::ValidChecker::IsInvalidated(*duckdb_->instance);
}

}  // namespace silt
