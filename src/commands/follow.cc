#include "commands/follow.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "log/log_delta.h"
#include "log/log_listing.h"

namespace silt {
namespace {

// A step takes whole files until they come to this size.
constexpr int64_t kBytesPerStep = 64 << 20;

}  // namespace

std::string FollowPosition::ToString() const {
  return fmt::format("{}:{}:{}", version, files_done, table_id);
}

FollowPosition FollowPosition::Parse(std::string_view text) {
  const std::vector<std::string> parts = Split(text, ':');
  const auto number = [&](size_t i) {
    return parts.size() < 3 ? -1 : ParseNumber<int64_t>(parts[i]).value_or(-1);
  };
  if (number(0) < 0 || number(1) < 0) {
    throw Error("DELTA_INVALID_SOURCE_OFFSET_FORMAT",
                fmt::format("'{}' is not a position that following a table gave.", text));
  }
  return {std::string(text.substr(parts[0].size() + parts[1].size() + 2)), number(0), number(1)};
}

void CommitFollower::LoadCommit(const Context& context, Table& table) {
  const std::string key = CommitKey(position_.version);
  const std::optional<FileContents> file = table.store()->Read(key);
  if (!file) {
    throw Error("DELTA_VERSION_NOT_FOUND",
                fmt::format("Version {} of the table at {} is no longer in the log.",
                            position_.version, table.location()),
                "Read the table afresh, and follow it from the version that you read.");
  }
  CommitActions commit = ParseCommit(file->bytes, table.store()->LocationOf(key));
  std::erase_if(commit.adds, [](const AddFile& add) { return !add.data_change; });
  if (std::ranges::any_of(commit.removes, &RemoveFile::data_change)) {
    if (!skip_change_commits_) {
      throw Error(
          commit.adds.empty() ? "DELTA_SOURCE_IGNORE_DELETE" : "DELTA_SOURCE_TABLE_IGNORE_CHANGES",
          fmt::format("Version {} of the table at {} removes or changes rows.", position_.version,
                      table.location()),
          "Set skip_change_commits to pass over such commits, and the rows that they add.");
    }
    commit.adds.clear();
  }
  if (!table_actions_.metadata)
    table_actions_ = table.AtVersion(context, position_.version)->actions();
  table_actions_.Apply({commit.protocol, commit.metadata});
  files_ = std::move(commit.adds);
}

std::optional<CommitFollower::Rows> CommitFollower::Next(const Context& context, Engine& engine,
                                                         Table& table) {
  const SnapshotPtr latest = table.Latest(context);
  if (position_.table_id.empty()) position_.table_id = latest->metadata().id;
  if (position_.table_id != latest->metadata().id) {
    throw Error(
        "DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE",
        fmt::format("The table at {} is not the one that was being followed.", table.location()));
  }
  if (position_.version < 0 || position_.version > latest->version() + 1) {
    throw Error(
        "DELTA_VERSION_NOT_FOUND",
        fmt::format("The table at {} has no version {}.", table.location(), position_.version - 1),
        fmt::format("The latest is {}.", latest->version()));
  }
  std::optional<Rows> rows;
  while (!rows && position_.version <= latest->version()) {
    context.progress.ThrowIfCancelled();
    if (!files_) LoadCommit(context, table);
    CommitActions step{{table_actions_.protocol, table_actions_.metadata}};
    for (int64_t next = position_.files_done, bytes = 0;
         next < std::ssize(*files_) && bytes < kBytesPerStep; ++next) {
      bytes += step.adds.emplace_back((*files_)[next]).size;
    }
    if (!step.adds.empty()) {
      const SnapshotPtr view = Snapshot::Build(
          table.store(), nullptr, {ToLogDelta(step, /*adds_are_new=*/true)}, {position_.version});
      EngineStatement statement(context, engine);
      rows = {position_.version, view->schema(),
              statement.Collect("SELECT * FROM " + statement.AddScan({view}), view->schema())};
    }
    position_.files_done += std::ssize(step.adds);
    if (position_.files_done < std::ssize(*files_)) continue;
    position_ = {position_.table_id, position_.version + 1, 0};
    files_.reset();
  }
  return rows;
}

}  // namespace silt
