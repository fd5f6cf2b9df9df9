#pragma once

#include <mutex>

#include "commands/workspace.h"
#include "silt/session.h"
#include "sql/parser.h"
#include "storage/store.h"

namespace silt {

sql::Parameters ToParameters(const StatementInputs& inputs);
ArrowInputs ToSources(const StatementInputs& inputs);
// Runs `statement`. With autoReset, a txnVersion is then gone if that used it.
Result WithAutoReset(Workspace& workspace, const std::function<Result()>& statement);

sql::Optimize AsOptimize(std::string_view table, const std::vector<std::string>& zorder_by);

// What the public classes of one session share.
class SessionState {
 public:
  SessionState(const std::string& warehouse, Settings settings)
      : warehouse_(OpenStore(warehouse)->location()), workspace_(warehouse, std::move(settings)) {}

  // Runs `work` on the workspace as the session's one running statement. Whatever it throws comes
  // out as an Error.
  template <typename Work>
  auto Run(Work work) {
    const std::lock_guard lock(mutex_);
    workspace_.resources().progress().Reset();
    try {
      return work(workspace_);
    } catch (...) {
      RethrowAsError();
    }
  }

  // Another session, with the settings, current schema and views that this one has now.
  std::unique_ptr<SessionState> Fork();

  // Usable from any thread while a statement runs.
  Progress& progress() { return workspace_.resources().progress(); }

 private:
  [[noreturn]] static void RethrowAsError();

  const std::string warehouse_;
  std::mutex mutex_;
  Workspace workspace_;
};

class StatementRun;

// What a QueryStream runs.
struct StreamedQuery {
  std::unique_ptr<SessionState> session;
  StatementInputs inputs;
  std::function<Relation(StatementRun&)> bind;
};

}  // namespace silt
