#include "write/file_series.h"

namespace silt {
namespace {

constexpr size_t kMaxWaitingTurns = 4;

}  // namespace

void FileSeries::Append(size_t turn, std::vector<EncodedRowGroup> groups) {
  std::unique_lock lock(mutex_);
  waiting_.emplace(turn, std::move(groups));
  progressed_.wait(lock, [&] { return !writing_ || waiting_.size() <= kMaxWaitingTurns; });
  while (!writing_ && !failure_) {
    auto next = waiting_.extract(next_turn_);
    if (!next) return;
    ++next_turn_;
    writing_ = true;
    lock.unlock();
    std::exception_ptr failure;
    try {
      for (const EncodedRowGroup& group : next.mapped()) Write(group);
    } catch (...) {
      failure = std::current_exception();
    }
    next = {};
    lock.lock();
    failure_ = failure;
    writing_ = false;
    progressed_.notify_all();
  }
  if (failure_) std::rethrow_exception(failure_);
}

void FileSeries::Append(EncodedRowGroup group) {
  std::vector<EncodedRowGroup> groups;
  groups.push_back(std::move(group));
  Append(TakeTurn(), std::move(groups));
}

void FileSeries::WriteAlone(
    int64_t rows, const std::function<void(const std::function<void(EncodedChunk)>&)>& produce) {
  open_ = files_.Create(prototype_);
  produce([&](const EncodedChunk& chunk) { open_->writer->AppendChunk(chunk); });
  open_->writer->EndRowGroup(rows);
  EndFile();
}

void FileSeries::CloseFile() {
  std::unique_lock lock(mutex_);
  progressed_.wait(lock, [&] { return !writing_; });
  if (failure_) std::rethrow_exception(failure_);
  EndFile();
}

void FileSeries::Write(const EncodedRowGroup& group) {
  if (open_ &&
      !limits_.Allow(open_->writer->rows() + group.rows, open_->writer->size() + group.size(),
                     open_value_bytes_ + group.value_bytes)) {
    EndFile();
  }
  if (!open_) open_ = files_.Create(prototype_);
  is_open_ = true;
  open_->writer->Append(group);
  open_value_bytes_ += group.value_bytes;
}

void FileSeries::EndFile() {
  if (open_) closed_.push_back(files_.Close(std::move(open_)));
  open_value_bytes_ = 0;
  is_open_ = false;
}

}  // namespace silt
