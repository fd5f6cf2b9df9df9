#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/context.h"
#include "log/table.h"
#include "txn/transaction.h"

namespace silt {

// The class of the silt::Error that `action` throws, or "no error".
std::string ErrorClassOf(const std::function<void()>& action);

// An add action for a file that need not exist.
AddFile FakeFile(std::string path, StringPairs partition_values = {}, std::string stats = {});

// A table in a temporary folder of its own.
class ScratchTable {
 public:
  ScratchTable();
  ~ScratchTable();

  Context context() { return resources_.context(); }
  Table& table() { return *table_; }
  std::filesystem::path PathOf(const std::string& key) const { return root_ / key; }
  void Set(std::string_view setting, std::string_view value);

  SnapshotPtr Create(Schema schema, std::vector<std::string> partition_columns = {},
                     Properties properties = {});
  SnapshotPtr Commit(const std::function<void(Transaction&)>& stage);
  SnapshotPtr Append(std::vector<AddFile> files);

  // These two open the table anew, as another process would.
  SnapshotPtr Reopen() { return Table(root_.string()).Latest(context()); }
  std::vector<std::string> LivePaths() { return PathsOf(*Reopen()); }
  std::vector<std::string> PathsOf(const Snapshot& snapshot);

  std::string ReadFile(const std::string& key);
  void WriteFile(const std::string& key, std::string_view bytes);
  bool Exists(const std::string& key) const { return std::filesystem::exists(PathOf(key)); }
  void MakeOlder(const std::string& key, int days);

 private:
  Resources resources_;
  std::filesystem::path root_;
  std::unique_ptr<Table> table_;
};

class TableTest : public testing::Test, public ScratchTable {};

}  // namespace silt
