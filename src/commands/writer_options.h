#pragma once

#include <optional>
#include <string>

#include "commands/statement_run.h"
#include "write/table_writer.h"

namespace silt {

// Delta's writer options, with the session's settings filled in where they are left out.
struct WriterOptions {
  // Throws INVALID_OPTIONS for an unknown or malformed one.
  WriterOptions(const std::map<std::string, std::string>& given, const Settings& settings);

  TableWriteOptions files;
  bool merge_schema = false;
  bool overwrite_schema = false;
  bool dynamic_overwrite = false;
  // Whether that was asked of this write itself.
  bool dynamic_by_option = false;
  std::optional<SetTransaction> app_version;
  std::optional<std::string> user_metadata;
};

// Whether the table has already seen this write's application version. If not, it is staged.
bool IsRepeatedWrite(StatementRun& run, const WriterOptions& options, Transaction& transaction);

// Commits a write of `added`, and then compacts the table if that is due.
void CommitWrite(StatementRun& run, Table& table, Transaction& transaction, Operation operation,
                 const WriterOptions& options, std::span<const AddFile> added);

}  // namespace silt
