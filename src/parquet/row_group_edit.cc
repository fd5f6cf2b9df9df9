#include "parquet/row_group_edit.h"

#include <mutex>

#include "parquet/chunk_reader.h"
#include "parquet/dictionary.h"
#include "parquet/transcode.h"

namespace silt {
namespace {

// An encoder is slow on a few rows at a time, so shorter runs of rows are gathered first.
constexpr size_t kLongRun = 128;

class RunBuffer {
 public:
  explicit RunBuffer(const LeafColumn& column)
      : column_(column), width_(WidthOf(column.physical)) {}

  void Append(const LeafSlice& run) {
    if (run.def != nullptr) {
      SpellOutLevels();
      buffer_.def.Append(run.def, run.levels);
    }
    if (run.rep != nullptr) buffer_.rep.Append(run.rep, run.levels);
    buffer_.data.Append(run.data, run.values * width_);
    gathered_.rows += run.rows;
    gathered_.levels += run.levels;
    gathered_.values += run.values;
  }

  bool empty() const { return gathered_.rows == 0; }

  // The result lasts until the next Append.
  LeafSlice Take() {
    LeafSlice slice = gathered_;
    if (!buffer_.def.empty()) {
      SpellOutLevels();
      slice.def = buffer_.def.data();
    }
    slice.rep = buffer_.rep.empty() ? nullptr : buffer_.rep.data();
    slice.data = buffer_.data.data();
    gathered_ = {};
    for (Bytes* bytes : {&buffer_.def, &buffer_.rep, &buffer_.data}) bytes->Resize(0);
    return slice;
  }

 private:
  // Runs without definition levels are fully defined.
  void SpellOutLevels() {
    const size_t implied = gathered_.levels - buffer_.def.size();
    std::fill_n(buffer_.def.Extend(implied), implied, column_.max_def);
  }

  const LeafColumn& column_;
  const size_t width_;
  LeafBuffer buffer_;
  LeafSlice gathered_;
};

// Applies an edit to one column, block by block.
class ColumnEditor {
 public:
  ColumnEditor(const LeafColumn& column, const RowGroupEdit& edit, RowGroupEdit::Values values)
      : column_(column), removed_(edit.removed), values_(std::move(values)), runs_(column) {
    if (values_) replaced_ = edit.replaced;
  }

  // How many of the next `rows` rows lose their stored value.
  size_t CountEdited(size_t rows) const {
    return CountAmong(removed_, rows) + CountAmong(replaced_, rows);
  }

  // Passes over rows that are all edited or all not, and hands any new values to `consume`.
  void Skip(size_t rows, const auto& consume) {
    const LeafSlice values = NextValues(rows);
    if (values.rows > 0) consume(values);
    removed_ = removed_.subspan(CountAmong(removed_, rows));
    replaced_ = replaced_.subspan(values.rows);
    row_ += rows;
  }

  // Hands the block's rows after the edit to `consume`, in pieces.
  void Edit(LeafSlice block, const auto& consume) {
    const auto flush = [&] {
      if (!runs_.empty()) consume(runs_.Take());
    };
    const auto pass = [&](const LeafSlice& run) {
      if (run.rows < kLongRun) return runs_.Append(run);
      flush();
      consume(run);
    };
    LeafSlice values = NextValues(block.rows);
    for (const uint32_t end = row_ + block.rows; row_ < end;) {
      const uint32_t unchanged = std::min(NextEdited(), end) - row_;
      pass(TakeRows(column_, block, unchanged));
      row_ += unchanged;
      const size_t removed = TakeRun(removed_, end);
      const size_t replaced = TakeRun(replaced_, end);
      TakeRows(column_, block, removed + replaced);
      if (replaced > 0) pass(TakeRows(column_, values, replaced));
    }
    flush();
  }

 private:
  size_t CountAmong(std::span<const uint32_t> offsets, size_t rows) const {
    offsets = offsets.first(std::min(rows, offsets.size()));
    return std::ranges::lower_bound(offsets, row_ + rows) - offsets.begin();
  }

  // For those of the next `rows` rows that are replaced.
  LeafSlice NextValues(size_t rows) {
    const size_t count = CountAmong(replaced_, rows);
    return count > 0 ? values_(std::exchange(values_taken_, values_taken_ + count), count)
                     : LeafSlice();
  }

  uint32_t NextEdited() const {
    return std::min(removed_.empty() ? UINT32_MAX : removed_[0],
                    replaced_.empty() ? UINT32_MAX : replaced_[0]);
  }

  // Passes over the rows from here on that are all in `offsets`, and counts them.
  size_t TakeRun(std::span<const uint32_t>& offsets, uint32_t end) {
    const size_t most = std::min<size_t>(offsets.size(), end - row_);
    size_t count = most > 0 && offsets[most - 1] == row_ + most - 1 ? most : 0;
    row_ += count;
    for (; count < offsets.size() && offsets[count] == row_ && row_ < end; ++row_) ++count;
    offsets = offsets.subspan(count);
    return count;
  }

  const LeafColumn& column_;
  std::span<const uint32_t> removed_;
  std::span<const uint32_t> replaced_;
  const RowGroupEdit::Values values_;
  size_t values_taken_ = 0;
  uint32_t row_ = 0;
  RunBuffer runs_;
};

// Removes rows from a column of few distinct strings, without looking each one up again.
bool RemoveByIndex(const FileLayout& layout, const SourceRowGroup& input, size_t leaf,
                   const RowGroupEdit& edit, ColumnEncoder& encoder) {
  LeafColumn indices = layout.leaves()[leaf];
  indices.physical = Physical::kInt32;
  ColumnEditor editor(indices, edit, nullptr);
  std::optional<ForeignDictionary> foreign;
  LeafBuffer texts;
  return DecodeIndices(layout, input, leaf,
                       [&](std::span<const std::string_view> dictionary, const LeafSlice& block) {
                         if (!foreign) foreign.emplace(dictionary);
                         editor.Edit(block, [&](LeafSlice run) {
                           if (encoder.IndexRoom() > dictionary.size())
                             return encoder.AppendIndices(run, *foreign);
                           std::ranges::transform(
                               run.As<uint32_t>(), texts.Values<std::string_view>(run.values),
                               [&](uint32_t index) { return dictionary[index]; });
                           run.data = texts.data.data();
                           encoder.Append(run);
                         });
                       });
}

// A page that loses all its values is not read, and one that loses none is not compressed again.
void EditPages(ChunkReader& chunk, ColumnEditor& editor, ColumnEncoder& encoder) {
  const auto append = [&](const LeafSlice& run) { encoder.Append(run); };
  while (const size_t rows = chunk.StartPage()) {
    const size_t edited = editor.CountEdited(rows);
    if (edited == rows && chunk.SkipPage()) {
      editor.Skip(rows, append);
    } else if (auto page = edited == 0 ? chunk.CopyPage() : std::nullopt) {
      editor.Skip(rows, append);
      encoder.AppendPlainPages(*std::move(page));
    } else {
      chunk.DecodePage([&](const LeafSlice& block) { editor.Edit(block, append); });
    }
  }
}

EncodedChunk EditChunk(const FileLayout& layout, const SourceRowGroup& input, size_t leaf,
                       const RowGroupEdit& edit) {
  const LeafColumn& column = layout.leaves()[leaf];
  ColumnEncoder encoder(column, layout.options());
  if (edit.values[leaf] || !RemoveByIndex(layout, input, leaf, edit, encoder)) {
    ColumnEditor editor(column, edit, edit.values[leaf]);
    NamingDamage(input, [&] {
      ChunkReader chunk(layout, input, leaf);
      EditPages(chunk, editor, encoder);
    });
  }
  return std::move(encoder).Finish();
}

// Passes on chunks that threads finish in any order. No thread waits while another passes some on.
class ChunkSequence {
 public:
  ChunkSequence(size_t leaves, const std::function<void(EncodedChunk)>& consume)
      : ready_(leaves), consume_(consume) {}

  void Put(size_t leaf, EncodedChunk chunk) {
    std::unique_lock lock(mutex_);
    ready_[leaf] = std::move(chunk);
    if (leaf != next_) return;
    for (; next_ < ready_.size() && ready_[next_]; ++next_) {
      EncodedChunk& next = *ready_[next_];
      lock.unlock();
      consume_(std::move(next));
      lock.lock();
    }
  }

 private:
  std::mutex mutex_;
  std::vector<std::optional<EncodedChunk>> ready_;
  size_t next_ = 0;
  const std::function<void(EncodedChunk)>& consume_;
};

}  // namespace

void EditRowGroup(const FileLayout& layout, const SourceRowGroup& input, const RowGroupEdit& edit,
                  ThreadPool& pool, const std::function<void(EncodedChunk)>& consume) {
  std::vector<size_t> changed;
  std::vector<size_t> copied;
  for (const size_t leaf : layout.AllLeaves())
    (edit.removed.empty() && !edit.values[leaf] ? copied : changed).push_back(leaf);
  // A column that could keep one thread busy after the others starts first.
  std::ranges::stable_partition(changed, [&](size_t leaf) {
    return input.chunks[leaf].size > input.size / (2 * pool.size());
  });
  ChunkSequence chunks(layout.leaves().size(), consume);
  pool.ParallelFor(1 + changed.size(), [&](size_t task) {
    if (task > 0)
      return chunks.Put(changed[task - 1], EditChunk(layout, input, changed[task - 1], edit));
    if (copied.empty()) return;
    std::vector<EncodedChunk> copies = MergeChunks(layout, {&input, 1}, copied);
    for (size_t i = 0; i < copied.size(); ++i) chunks.Put(copied[i], std::move(copies[i]));
  });
}

}  // namespace silt
