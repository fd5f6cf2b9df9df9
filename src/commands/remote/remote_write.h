#pragma once

#include "commands/remote/message.h"
#include "commands/row_changes.h"
#include "silt/cluster.h"

namespace silt {

// The driver's side of a write whose rows are with the workers. The statement itself runs on no
// rows, and calls this where it would have touched data.
class RemoteWrite {
 public:
  // Refuses what workers cannot do. `run` must have workers.
  RemoteWrite(StatementRun& run, const RemoteRows& rows, std::string_view table,
              const WriteOptions& options);

  // These two stage their files on `transaction`.
  WrittenFiles WriteRows(Transaction& transaction, const TableWriteOptions& options);
  // For REPLACE WHERE. `predicate` is what statistics can judge of it.
  ChangeCounts DeleteWhere(Transaction& transaction, Predicate predicate,
                           const std::vector<AddFile>& inserted);

  int64_t ignored_rows() const { return ignored_rows_; }

 private:
  Message NewTask(const Transaction& transaction, const char* kind) const;
  void MergeSmallFiles(const Transaction& transaction, int64_t bin_size,
                       std::vector<AddFile>& files, DataFiles& output) const;

  StatementRun& run_;
  const RemoteRows& rows_;
  const std::string table_;
  const WriteOptions& options_;
  const sql::Insert insert_;
  int64_t ignored_rows_ = 0;
};

// A worker's side of those tasks.
Message RunWriteTask(Workspace& workspace, const Message& task,
                     std::shared_ptr<arrow::RecordBatchReader> rows);
Message RunDeleteTask(Workspace& workspace, const Message& task);

}  // namespace silt
