#pragma once

#include <arrow/type_fwd.h>

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "log/actions.h"

// File actions as Arrow columns, named and typed as in a checkpoint.
namespace silt {

// The fields of an add action, but for dataChange, which a table's state does not keep.
enum AddField : uint8_t {
  kAddPath,
  kAddPartitionValues,
  kAddSize,
  kAddModificationTime,
  kAddTags,
  kAddDeletionVector,
  kAddBaseRowId,
  kAddDefaultRowCommitVersion,
  kAddClusteringProvider,
  kAddStats,
  kAddFieldCount,
};

// In that order.
const Schema& AddSchema();
const Schema& RemoveSchema();

// One array per AddField. A null pointer stands for a column with nothing in it.
using AddColumns = std::array<std::shared_ptr<arrow::Array>, kAddFieldCount>;

AddFile AddFileAt(const AddColumns& columns, int64_t row);
std::optional<DeletionVectorDescriptor> DeletionVectorAt(const arrow::Array* column, int64_t row);

class AddColumnsBuilder {
 public:
  AddColumnsBuilder();
  ~AddColumnsBuilder();

  void Append(const AddFile& file);
  int64_t rows() const { return rows_; }
  AddColumns Finish();

 private:
  arrow::ArrayBuilder& Column(AddField field);

  // Each is made when it first gets a value, since most files leave most fields unset.
  std::array<std::unique_ptr<arrow::ArrayBuilder>, kAddFieldCount> builders_;
  int64_t rows_ = 0;
};

// To and from a struct array of RemoveSchema, whose null rows are skipped.
std::shared_ptr<arrow::Array> RemovesToArrow(std::span<const RemoveFile> files);
std::vector<RemoveFile> RemovesFromArrow(const arrow::StructArray& array);

// Another writer's array in the layout of `type`. Struct fields match by name, and missing ones
// are null.
std::shared_ptr<arrow::Array> ConformLogColumn(const std::shared_ptr<arrow::Array>& array,
                                               const std::shared_ptr<arrow::DataType>& type);

}  // namespace silt
