#include "commands/statements.h"

#include "analyze/bind_expr.h"

namespace silt {

Result Execute(StatementRun& run, const sql::Statement& statement) {
  Result result = WithPosition(statement.position, [&] {
    return std::visit([&](const auto& node) { return Execute(run, node); }, statement.node);
  });
  result.notices = std::move(run.notices());
  return result;
}

}  // namespace silt
