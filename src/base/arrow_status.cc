#include "base/arrow_status.h"

namespace silt {
namespace {

struct ErrorDetail : arrow::StatusDetail {
  explicit ErrorDetail(Error cause) : error(std::move(cause)) {}
  const char* type_id() const override { return "silt::Error"; }
  std::string ToString() const override { return error.error_class(); }

  Error error;
};

}  // namespace

arrow::Status ToStatus(const Error& error) {
  return {arrow::StatusCode::ExecutionError, error.what(), std::make_shared<ErrorDetail>(error)};
}

void ThrowStatus(const arrow::Status& status) {
  if (const auto* detail = dynamic_cast<const ErrorDetail*>(status.detail().get())) {
    throw Error(detail->error);
  }
  if (status.IsOutOfMemory()) {
    throw Error("OUT_OF_MEMORY", status.message(), "Lower silt.memoryLimit or silt.threads.");
  }
  if (status.IsIOError()) throw Error("IO_ERROR", status.message());
  throw Error("ARROW_ERROR", status.ToString());
}

}  // namespace silt
