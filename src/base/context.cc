#include "base/context.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace silt {
namespace {

int AvailableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

int64_t AvailableMemory() {
  const int64_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE);
  // A container's limit can be far below the machine's memory.
  int64_t container = 0;
  std::ifstream("/sys/fs/cgroup/memory.max") >> container;
  return container > 0 ? std::min(physical, container) : physical;
}

}  // namespace

void Resources::Resize() {
  const int threads =
      static_cast<int>(settings_.FindInt("silt.threads").value_or(AvailableCores()));
  if (!pool_ || pool_->size() != threads) pool_ = std::make_unique<ThreadPool>(threads);
  const int64_t limit = settings_.FindInt("silt.memoryLimit").value_or(AvailableMemory() / 2);
  memory_ = std::make_unique<MemoryBudget>(limit);
}

std::string SpillDirectory(const Settings& settings) {
  return settings.Find("silt.spillDirectory").value_or(std::filesystem::temp_directory_path());
}

TimeZone SessionZone(const Context& context) {
  return TimeZone::Named(context.settings.Get("spark.sql.session.timeZone"));
}

}  // namespace silt
