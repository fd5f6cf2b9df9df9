#include "base/thread_pool.h"

#include <algorithm>
#include <atomic>

namespace silt {

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::ParallelFor(size_t count, const std::function<void(size_t)>& body) {
  if (count <= 1 || size_ == 1) {
    for (size_t i = 0; i < count; ++i) body(i);
    return;
  }
  std::atomic<size_t> next = 0;
  TaskGroup group(*this);
  for (size_t thread = 0; thread < std::min<size_t>(count, size_); ++thread) {
    group.Spawn([&] {
      try {
        for (size_t i = next++; i < count; i = next++) body(i);
      } catch (...) {
        next = count;
        throw;
      }
    });
  }
  group.Wait();
}

void ThreadPool::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return stopping_ || !queue_.empty(); });
    if (stopping_) return;
    Run(queue_.begin(), lock);
  }
}

void ThreadPool::Run(const std::deque<Task>::iterator& queued, std::unique_lock<std::mutex>& lock) {
  Task task = std::move(*queued);
  queue_.erase(queued);
  TaskGroup& group = *task.group;
  const bool wanted = !group.abandoned_;
  std::exception_ptr failure;
  lock.unlock();
  try {
    if (wanted) task.run();
  } catch (...) {
    failure = std::current_exception();
  }
  task.run = nullptr;  // Its captures must die before the waiter is released.
  lock.lock();
  if (failure && !group.failure_) {
    group.failure_ = std::move(failure);
    group.abandoned_ = true;
  }
  --group.pending_;
  changed_.notify_all();
}

TaskGroup::~TaskGroup() {
  {
    const std::lock_guard lock(pool_.mutex_);
    abandoned_ = true;
  }
  Drain(0);
}

void TaskGroup::Spawn(std::function<void()> task) {
  {
    const std::lock_guard lock(pool_.mutex_);
    pool_.queue_.push_back({this, std::move(task)});
    ++pending_;
    if (std::ssize(pool_.workers_) + 1 < pool_.size_) {
      pool_.workers_.emplace_back(&ThreadPool::Work, &pool_);
    }
  }
  pool_.changed_.notify_all();
}

void TaskGroup::Wait(size_t pending) {
  Drain(pending);
  const std::lock_guard lock(pool_.mutex_);
  if (failure_ && pending_ == 0) std::rethrow_exception(failure_);
}

// Only this group's tasks are taken: another group's might block on what the caller holds.
void TaskGroup::Drain(size_t pending) {
  std::unique_lock lock(pool_.mutex_);
  while (pending_ > (failure_ ? 0 : pending)) {
    const auto own = std::ranges::find(pool_.queue_, this, &ThreadPool::Task::group);
    if (own == pool_.queue_.end()) {
      pool_.changed_.wait(lock);
    } else {
      pool_.Run(own, lock);
    }
  }
}

}  // namespace silt
