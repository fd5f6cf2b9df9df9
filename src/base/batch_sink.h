#pragma once

#include <arrow/type_fwd.h>

#include <memory>

namespace silt {

// Receives rows from several threads at once. Each producing thread opens a lane of its own.
class BatchSink {
 public:
  // Used by one thread at a time. A lane destroyed without Close belongs to a failed statement.
  class Lane {
   public:
    virtual ~Lane() = default;
    virtual void Push(std::shared_ptr<arrow::RecordBatch> batch) = 0;
    virtual void Close() = 0;
  };

  virtual ~BatchSink() = default;

  // Thread-safe.
  virtual std::unique_ptr<Lane> OpenLane() = 0;
};

}  // namespace silt
