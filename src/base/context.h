#pragma once

#include "base/datetime.h"
#include "base/memory_budget.h"
#include "base/progress.h"
#include "base/settings.h"
#include "base/thread_pool.h"

namespace silt {

// What a running statement works with. It borrows everything, and is cheap to copy.
struct Context {
  const Settings& settings;
  ThreadPool& pool;
  MemoryBudget& memory;
  Progress& progress;
};

TimeZone SessionZone(const Context& context);

// Owns what a Context borrows, sized by silt.threads and silt.memoryLimit.
class Resources {
 public:
  explicit Resources(Settings initial = {}) : settings_(std::move(initial)) { Resize(); }

  Context context() { return {settings_, *pool_, *memory_, progress_}; }
  const Settings& settings() const { return settings_; }
  Progress& progress() { return progress_; }

  // Invalidates earlier Contexts, so call it only between statements.
  void Configure(Settings settings) {
    settings_ = std::move(settings);
    Resize();
  }

 private:
  void Resize();

  Settings settings_;
  std::unique_ptr<ThreadPool> pool_;
  std::unique_ptr<MemoryBudget> memory_;
  Progress progress_;
};

// Where data that does not fit in memory goes.
std::string SpillDirectory(const Settings& settings);

}  // namespace silt
