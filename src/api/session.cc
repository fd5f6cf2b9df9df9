#include "silt/session.h"

#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <arrow/scalar.h>
#include <fmt/format.h>

#include <filesystem>

#include "analyze/bind_expr.h"
#include "api/session_state.h"
#include "base/arrow_status.h"
#include "base/internal_error.h"
#include "base/text.h"
#include "commands/layout_page.h"
#include "commands/result_rows.h"
#include "commands/statements.h"
#include "commands/write_data.h"
#include "schema/arrow_types.h"
#include "sql/parser.h"

namespace silt {
namespace {

Settings ToSettings(const std::map<std::string, std::string>& values) {
  Settings settings;
  for (const auto& [name, value] : values) settings.Set(name, value);
  return settings;
}

Result RunStatement(Workspace& workspace, const sql::Statement& statement,
                    const ArrowInputs& inputs) {
  return WithAutoReset(workspace, [&] {
    StatementRun run(workspace, inputs);
    return Execute(run, statement);
  });
}

Result StreamQuery(Workspace& workspace, const sql::Query& query, const ArrowInputs& inputs,
                   const std::function<void(const Result&)>& on_rows) {
  StatementRun run(workspace, inputs);
  const Relation rows = run.Bind(query);
  StreamRows(run, rows, on_rows);
  Result result = HeaderOf(rows.schema(), run.zone());
  result.notices = std::move(run.notices());
  return result;
}

}  // namespace

Result WithAutoReset(Workspace& workspace, const std::function<Result()>& statement) {
  workspace.used_app_version() = false;
  Result result = statement();
  if (!workspace.used_app_version() ||
      !workspace.resources().settings().GetBool(
          "spark.databricks.delta.write.txnVersion.autoReset.enabled"))
    return result;
  Settings settings = workspace.resources().settings();
  settings.Reset("spark.databricks.delta.write.txnVersion");
  workspace.resources().Configure(std::move(settings));
  return result;
}

sql::Parameters ToParameters(const StatementInputs& inputs) {
  sql::Parameters parameters;
  for (const auto& [name, scalar] : inputs.parameters) {
    const Type type = FromArrow(*scalar->type, ":" + name);
    if (type.is_nested())
      throw Error(
          "INVALID_SQL_ARG",
          fmt::format("The parameter :{} is {}, but must be a single value.", name, type.ToSql()),
          "Pass a list as a table.");
    const auto value = Unwrap(
        arrow::compute::Cast(*Unwrap(arrow::MakeArrayFromScalar(*scalar, 1)), ToArrow(type)));
    parameters[name] = {ValueAt(*value, 0), type};
  }
  return parameters;
}

ArrowInputs ToSources(const StatementInputs& inputs) {
  ArrowInputs sources;
  for (const auto& [name, reader] : inputs.tables)
    sources[ToLower(name)] = std::make_shared<ArrowSource>(reader);
  return sources;
}

std::unique_ptr<SessionState> SessionState::Fork() {
  return Run([&](Workspace& workspace) {
    auto fork = std::make_unique<SessionState>(warehouse_, workspace.resources().settings());
    fork->workspace_.current_schema() = workspace.current_schema();
    fork->workspace_.views() = workspace.views();
    return fork;
  });
}

void SessionState::RethrowAsError() {
  try {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw Error("OUT_OF_MEMORY", "The machine ran out of memory.",
                "Lower silt.memoryLimit or silt.threads.");
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error("STORAGE_ERROR", error.what());
  } catch (const std::exception& error) {
    throw InternalError(error.what());
  }
}

Session::Session(const SessionOptions& options)
    : state_(std::make_shared<SessionState>(options.warehouse, ToSettings(options.settings))) {}

Result Session::Sql(std::string_view statement, const StatementInputs& inputs) {
  return state_->Run([&](Workspace& workspace) {
    return RunStatement(workspace, sql::ParseStatement(statement, ToParameters(inputs)),
                        ToSources(inputs));
  });
}

void Session::RunScript(std::string_view text, const StatementInputs& inputs,
                        const std::function<void(const Result&)>& on_result,
                        const std::function<void(const Result&)>& on_rows) {
  const sql::Parameters parameters = ToParameters(inputs);
  const ArrowInputs sources = ToSources(inputs);
  // Any number of the statements may read them.
  for (const auto& [name, source] : sources) source->KeepInMemory();
  sql::Script script(text, parameters);
  while (const std::optional<sql::Statement> statement = script.Next()) {
    const auto* query = on_rows ? std::get_if<sql::QueryStatement>(&statement->node) : nullptr;
    on_result(state_->Run([&](Workspace& workspace) {
      if (!query) return RunStatement(workspace, *statement, sources);
      return WithPosition(statement->position,
                          [&] { return StreamQuery(workspace, *query->query, sources, on_rows); });
    }));
  }
}

Result Session::Write(std::string_view table, std::shared_ptr<arrow::RecordBatchReader> data,
                      const WriteOptions& options) {
  return state_->Run([&](Workspace& workspace) {
    return WithAutoReset(workspace, [&] {
      StatementRun run(workspace, AsWrittenData(std::move(data)));
      return WriteData(run, table, options);
    });
  });
}

std::string Session::LayoutPage(std::string_view table) {
  return state_->Run([&](Workspace& workspace) {
    StatementRun run(workspace, {});
    return silt::LayoutPage(ReportLayout(run, sql::ParseTableName(table)), run.zone());
  });
}

void Session::Cancel() { state_->progress().Cancel(); }

std::optional<double> Session::ShareDone() const {
  const auto total = static_cast<double>(state_->progress().total());
  if (total <= 0) return std::nullopt;
  return std::min(1.0, static_cast<double>(state_->progress().done()) / total);
}

std::string_view LibraryVersion() { return SILT_VERSION; }

}  // namespace silt
