#include "write/file_edits.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <fmt/format.h>

#include <deque>

#include "base/internal_error.h"
#include "parquet/row_group_edit.h"
#include "parquet/shredder.h"
#include "write/file_series.h"

namespace silt {
namespace {

// This bounds the footers in memory, and the files that are staged on disk.
constexpr size_t kFilesAtOnce = 128;
constexpr int64_t kFileBytesAtOnce = int64_t{4} << 30;

struct OpenEdit {
  OpenEdit(DataFiles& output, const AddFile& file) : series(output, output.PrototypeLike(file)) {}

  std::optional<RewriteInput> input;
  FileSeries series;
  std::atomic<size_t> groups_left = 0;
};

// One row group to write.
struct Task {
  RowAddress start;
  const SourceRowGroup* group;
  OpenEdit* file;
  size_t turn;
  int64_t replaced_rows;
};

class Editor {
 public:
  Editor(const Context& context, DataFiles& output, std::span<const FileEdit> edits,
         const Replacements& replacements)
      : context_(context), output_(output), edits_(edits), replacements_(replacements) {
    Schema fields;
    for (const size_t column : replacements.columns) {
      fields.push_back(output.schema()[column]);
      const auto node = std::ranges::find(output.layout().columns(), column, &LayoutNode::position);
      if (node == output.layout().columns().end()) continue;
      for (size_t leaf = node->first_leaf; leaf < node->end_leaf; ++leaf)
        replaced_leaves_.push_back(leaf);
    }
    if (!replaced_leaves_.empty()) replaced_layout_.emplace(fields, output.layout().options());
  }

  void AddTasks(size_t index, OpenEdit& file) {
    const FileEdit& edit = edits_[index];
    int64_t position = 0;
    for (const SourceRowGroup& group : file.input->groups()) {
      if (edit.removed.CountIn(position, group.rows) < group.rows) {
        ++file.groups_left;
        tasks_.push_back({{index, position},
                          &group,
                          &file,
                          file.series.TakeTurn(),
                          edit.replaced.CountIn(position, group.rows)});
      }
      position += group.rows;
    }
  }

  // In waves, each with as many new values as memory allows.
  void RunTasks() {
    for (std::span<const Task> rest = tasks_; !rest.empty();) {
      size_t count = 1;
      int64_t rows = rest[0].replaced_rows;
      while (count < rest.size() && rows + rest[count].replaced_rows <= rows_per_wave_)
        rows += rest[count++].replaced_rows;
      RunWave(rest.first(count), rows);
      rest = rest.subspan(count);
    }
    tasks_.clear();
  }

 private:
  void RunWave(std::span<const Task> tasks, int64_t replaced_rows) {
    std::shared_ptr<arrow::RecordBatch> values;
    if (replaced_rows > 0 && replaced_layout_) values = Fetch(tasks, replaced_rows);
    if (values && values->num_rows() != replaced_rows)
      throw InternalError(
          fmt::format("{} rows came to replace {}.", values->num_rows(), replaced_rows));
    std::vector<int64_t> offsets = {0};
    for (const Task& task : tasks) offsets.push_back(offsets.back() + task.replaced_rows);
    context_.pool.ParallelFor(tasks.size(), [&](size_t i) { Run(tasks[i], values, offsets[i]); });
  }

  std::shared_ptr<arrow::RecordBatch> Fetch(std::span<const Task> tasks, int64_t rows) {
    if (replacements_.all)
      return replacements_.all->Slice(std::exchange(fetched_, fetched_ + rows), rows);
    RowAddress last = tasks.back().start;
    last.position += tasks.back().group->rows - 1;
    std::shared_ptr<arrow::RecordBatch> values = replacements_.fetch(tasks[0].start, last);
    const int64_t wave_bytes = std::min<int64_t>(context_.memory.buffer_share() / 8, 256 << 20);
    rows_per_wave_ = wave_bytes / (1 + arrow::util::TotalBufferSize(*values) / rows);
    return values;
  }

  void Run(const Task& task, const std::shared_ptr<arrow::RecordBatch>& values, int64_t offset) {
    context_.progress.ThrowIfCancelled();
    const FileEdit& file = edits_[task.start.edit];
    const SourceRowGroup& group = *task.group;
    RowGroupEdit edit{file.removed.OffsetsIn(task.start.position, group.rows),
                      file.replaced.OffsetsIn(task.start.position, group.rows),
                      std::vector<RowGroupEdit::Values>(group.chunks.size())};
    std::optional<Shredder> shredder;
    if (values && task.replaced_rows > 0) {
      shredder.emplace(*replaced_layout_);
      for (size_t i = 0; i < replaced_leaves_.size(); ++i) {
        edit.values[replaced_leaves_[i]] = [&, i](int64_t first, int64_t count) {
          return shredder->ShredLeaf(values->column_data(), i, offset + first, count);
        };
      }
    }
    const int64_t rows = group.rows - std::ssize(edit.removed);
    const auto produce =
        std::bind_front(EditRowGroup, std::cref(output_.layout()), std::cref(group),
                        std::cref(edit), std::ref(context_.pool));
    FileSeries& series = task.file->series;
    if (task.file->input->groups().size() == 1) return series.WriteAlone(rows, produce);
    std::vector<EncodedRowGroup> edited = {{.rows = rows}};
    produce([&](EncodedChunk chunk) { edited[0].chunks.push_back(std::move(chunk)); });
    series.Append(task.turn, std::move(edited));
    if (--task.file->groups_left == 0) series.CloseFile();
  }

  const Context& context_;
  DataFiles& output_;
  const std::span<const FileEdit> edits_;
  const Replacements& replacements_;
  std::vector<size_t> replaced_leaves_;
  std::optional<FileLayout> replaced_layout_;
  std::vector<Task> tasks_;
  int64_t rows_per_wave_ = replacements_.all ? replacements_.all->num_rows() : kRowGroupRows;
  int64_t fetched_ = 0;
};

}  // namespace

std::vector<AddFile> EditFiles(const Context& context, DataFiles& output,
                               const std::shared_ptr<Store>& store, std::span<const FileEdit> edits,
                               const Replacements& replacements,
                               const std::function<void(size_t, BatchSink&)>& scan) {
  Editor editor(context, output, edits, replacements);
  std::vector<AddFile> written;
  for (size_t first = 0; first < edits.size();) {
    std::deque<OpenEdit> files;
    for (int64_t bytes = 0; first + files.size() < edits.size() && files.size() < kFilesAtOnce &&
                            bytes < kFileBytesAtOnce;) {
      const AddFile& file = edits[first + files.size()].file;
      files.emplace_back(output, file);
      bytes += file.size;
    }
    context.pool.ParallelFor(files.size(), [&](size_t i) {
      files[i].input.emplace(
          context, output, store, std::span(&edits[first + i].file, 1),
          [&](std::span<const size_t> /*only*/, BatchSink& sink) { scan(first + i, sink); });
    });
    for (OpenEdit& file : files) editor.AddTasks(first++, file);
    editor.RunTasks();
    for (OpenEdit& file : files)
      std::ranges::move(file.series.TakeFiles(), std::back_inserter(written));
  }
  return written;
}

}  // namespace silt
