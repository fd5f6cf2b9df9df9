#include "silt/delta_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/session_state.h"
#include "base/text.h"
#include "commands/statements.h"
#include "sql/parser.h"

namespace silt {
namespace {

// Each must be one whole expression, so none can reach outside its parentheses. The line break
// ends any comment.
sql::WrittenExpr Conjunction(const std::vector<std::string>& predicates) {
  if (predicates.size() == 1) return sql::ParseExpression(predicates[0]);
  for (const std::string& predicate : predicates) sql::ParseExpression(predicate);
  return sql::ParseExpression(fmt::format("({}\n)", fmt::join(predicates, "\n) AND (")));
}

}  // namespace

sql::Optimize AsOptimize(std::string_view table, const std::vector<std::string>& zorder_by) {
  sql::Optimize optimize{.table = sql::ParseTableName(table)};
  for (const std::string& column : zorder_by)
    std::ranges::move(sql::ParseNames(column), std::back_inserter(optimize.zorder_by));
  return optimize;
}

DeltaTable DeltaTable::ForPath(const Session& session, std::string_view path) {
  return {session, session.state_->Run([&](Workspace& workspace) {
            return workspace.TableAt(path)->Latest(workspace.context())->store()->location();
          })};
}

DeltaTable DeltaTable::ForName(const Session& session, std::string_view name) {
  return ForPath(session, session.state_->Run([&](Workspace& workspace) {
    return workspace.OpenTable(sql::ParseTableName(name)).table->location();
  }));
}

bool DeltaTable::IsDeltaTable(const Session& session, std::string_view path) {
  return session.state_->Run([&](Workspace& workspace) {
    return workspace.TableAt(path)->FindLatest(workspace.context()) != nullptr;
  });
}

std::string DeltaTable::Name() const { return "delta." + QuoteIdentifier(location_); }

OptimizeBuilder DeltaTable::Optimize() const { return OptimizeBuilder(*this); }

Result DeltaTable::Read() const { return session_.Sql("SELECT * FROM " + Name()); }

Result DeltaTable::History(std::optional<int64_t> limit) const {
  return session_.Sql("DESCRIBE HISTORY " + Name() +
                      (limit ? fmt::format(" LIMIT {}", *limit) : ""));
}

Result DeltaTable::Detail() const { return session_.Sql("DESCRIBE DETAIL " + Name()); }

Result DeltaTable::Vacuum(std::optional<double> retention_hours) const {
  return session_.Sql("VACUUM " + Name() +
                      (retention_hours ? fmt::format(" RETAIN {:f} HOURS", *retention_hours) : ""));
}

Result DeltaTable::RestoreToVersion(int64_t version) const {
  return session_.Sql(fmt::format("RESTORE {} TO VERSION AS OF {}", Name(), version));
}

Result DeltaTable::RestoreToTimestamp(std::string_view timestamp) const {
  return session_.Sql(
      fmt::format("RESTORE {} TO TIMESTAMP AS OF {}", Name(), QuoteString(timestamp)));
}

Result DeltaTable::RunOptimize(const std::vector<std::string>& predicates,
                               const std::vector<std::string>& zorder_by) const {
  sql::Optimize optimize = AsOptimize(Name(), zorder_by);
  if (!predicates.empty()) optimize.where = Conjunction(predicates);
  return session_.state_->Run([&](Workspace& workspace) {
    StatementRun run(workspace, {});
    return Execute(run, optimize);
  });
}

OptimizeBuilder OptimizeBuilder::Where(std::string predicate) const {
  OptimizeBuilder narrowed = *this;
  narrowed.predicates_.push_back(std::move(predicate));
  return narrowed;
}

Result OptimizeBuilder::ExecuteCompaction() const { return table_.RunOptimize(predicates_, {}); }

Result OptimizeBuilder::ExecuteZOrderBy(const std::vector<std::string>& columns) const {
  if (columns.empty())
    throw Error("DELTA_ZORDERING_COLUMN_DOES_NOT_EXIST", "ZORDER BY needs at least one column.");
  return table_.RunOptimize(predicates_, columns);
}

}  // namespace silt
