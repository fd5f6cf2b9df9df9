#pragma once

#include <mutex>

#include "commands/workspace.h"

namespace silt {

// What the public classes of one session share.
class SessionState {
 public:
  SessionState(const std::string& warehouse, Settings settings)
      : workspace_(warehouse, std::move(settings)) {}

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

  // Usable from any thread while a statement runs.
  Progress& progress() { return workspace_.resources().progress(); }

 private:
  [[noreturn]] static void RethrowAsError();

  std::mutex mutex_;
  Workspace workspace_;
};

}  // namespace silt
