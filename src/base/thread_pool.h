#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace silt {

class TaskGroup;

// Runs tasks on `size` threads, counting the one that waits for them. Workers start on first use.
class ThreadPool {
 public:
  explicit ThreadPool(int size) : size_(size) {}
  ~ThreadPool();

  int size() const { return size_; }

  // Calls body(0) to body(count - 1), in parallel and roughly in order. After a failure it starts
  // no more calls, waits for the running ones and rethrows. Calls may nest.
  void ParallelFor(size_t count, const std::function<void(size_t)>& body);

 private:
  friend class TaskGroup;
  struct Task {
    TaskGroup* group;
    std::function<void()> run;
  };

  void Work();
  void Run(const std::deque<Task>::iterator& queued, std::unique_lock<std::mutex>& lock);

  const int size_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> queue_;
  std::vector<std::thread> workers_;
  bool stopping_ = false;
};

// Tasks that are waited for together. Once one fails, those not yet started are dropped.
class TaskGroup {
 public:
  explicit TaskGroup(ThreadPool& pool) : pool_(pool) {}
  TaskGroup(const TaskGroup&) = delete;
  TaskGroup& operator=(const TaskGroup&) = delete;
  // Drops the tasks that have not started and waits for the others.
  ~TaskGroup();

  void Spawn(std::function<void()> task);

  // Runs this group's tasks on the calling thread too, until at most `pending` are unfinished.
  // Rethrows the first failure, and then none is running any more.
  void Wait(size_t pending = 0);

 private:
  friend class ThreadPool;

  void Drain(size_t pending);

  ThreadPool& pool_;
  size_t pending_ = 0;
  bool abandoned_ = false;
  std::exception_ptr failure_;
};

}  // namespace silt
