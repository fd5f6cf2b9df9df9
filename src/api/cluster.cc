#include "silt/cluster.h"

#include <arrow/record_batch.h>

#include "api/session_state.h"
#include "base/arrow_status.h"
#include "commands/remote/remote_read.h"
#include "commands/remote/remote_rewrite.h"
#include "commands/remote/remote_write.h"
#include "commands/statements.h"
#include "commands/write_data.h"

namespace silt {
namespace {

std::unique_ptr<SessionState> SessionFor(const Message& task, int threads) {
  Settings settings = SettingsOf(task);
  settings.Set("silt.threads", std::to_string(threads));
  if (!settings.IsSet("silt.memoryLimit")) {
    Resources machine;
    const int cores = machine.context().pool.size();
    settings.Set("silt.memoryLimit", std::to_string(machine.context().memory.limit() / cores *
                                                    std::min(threads, cores)));
  }
  // A task names no table, so any warehouse will do.
  return std::make_unique<SessionState>(task.Text("table"), std::move(settings));
}

Result WriteRemoteRows(Workspace& workspace, const Workers& workers, std::string_view table,
                       const RemoteRows& rows, const WriteOptions& options) {
  StatementRun run(
      workspace, AsWrittenData(Unwrap(arrow::RecordBatchReader::Make({}, rows.schema))), &workers);
  RemoteWrite remote(run, rows, table, options);
  run.set_remote_write(&remote);
  return WriteData(run, table, options);
}

Message RunTask(Workspace& workspace, const Message& task,
                std::shared_ptr<arrow::RecordBatchReader> rows) {
  const std::string kind = task.Find("kind").value_or("read");
  if (kind == "write" && rows) return RunWriteTask(workspace, task, std::move(rows));
  if (kind == "delete") return RunDeleteTask(workspace, task);
  if (kind == "sample") return RunSampleTask(workspace.context(), workspace.engine(), task);
  if (kind == "split") return RunSplitTask(workspace.context(), workspace.engine(), task);
  if (kind == "rewrite") return RunRewriteTask(workspace.context(), workspace.engine(), task);
  throw Error("INVALID_PARAMETER_VALUE", "Worker::Run cannot run this " + kind + " task.",
              "A write needs rows, and a read is for Worker::Read.");
}

}  // namespace

Driver::Driver(Session session, Workers workers)
    : session_(std::move(session)), workers_(std::move(workers)) {}

ReadPlan Driver::PlanRead(std::string_view table, const ReadOptions& options) const {
  return session_.state_->Run([&](Workspace& workspace) {
    StatementRun run(workspace, {}, &workers_);
    return PlanRemoteRead(run, sql::ParseTableName(table), options,
                          ToParameters({.parameters = options.parameters}));
  });
}

Result Driver::Write(std::string_view table, const RemoteRows& rows,
                     const WriteOptions& options) const {
  return session_.state_->Run([&](Workspace& workspace) {
    return WithAutoReset(
        workspace, [&] { return WriteRemoteRows(workspace, workers_, table, rows, options); });
  });
}

Result Driver::Optimize(std::string_view table, const OptimizeOptions& options) const {
  return session_.state_->Run([&](Workspace& workspace) {
    sql::Optimize optimize = AsOptimize(table, options.zorder_by);
    optimize.full = options.full;
    if (options.where) optimize.where = sql::ParseExpression(*options.where);
    StatementRun run(workspace, {}, &workers_);
    return Execute(run, optimize);
  });
}

std::string Worker::Run(const std::string& text,
                        std::shared_ptr<arrow::RecordBatchReader> rows) const {
  const Message task = Message::Parse(text);
  return SessionFor(task, threads_)->Run([&](Workspace& workspace) {
    return RunTask(workspace, task, std::move(rows)).ToText();
  });
}

QueryStream Worker::Read(const std::string& text, const Parameters& parameters) const {
  const Message task = Message::Parse(text);
  return QueryStream(StreamedQuery{SessionFor(task, threads_), {}, [=](StatementRun& run) {
                                     return BindReadTask(run, task,
                                                         ToParameters({.parameters = parameters}));
                                   }});
}

}  // namespace silt
