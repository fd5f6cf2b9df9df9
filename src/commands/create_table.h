#pragma once

#include "commands/statement_run.h"
#include "commands/writer_options.h"
#include "silt/result.h"
#include "sql/statement.h"

namespace silt {

// CREATE TABLE on behalf of Session::Write, which takes options, shows in the history as a WRITE in
// `mode`, and keeps the properties of a table whose schema it overwrites.
Result CreateTableForWrite(StatementRun& run, const sql::CreateTable& create,
                           const WriterOptions& options, const std::string& mode);

}  // namespace silt
