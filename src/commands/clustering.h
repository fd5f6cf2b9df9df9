#pragma once

#include <optional>
#include <vector>

#include "txn/transaction.h"

namespace silt {

// CLUSTER BY: checks the columns against the transaction's metadata, so call it after
// UpdateMetadata, and stages them with the table feature. None means CLUSTER BY NONE.
void SetClusteringColumns(const Context& context, Transaction& transaction,
                          const std::vector<ColumnPath>& columns);

// Throws unless each of them has statistics under `metadata`.
void CheckClusteringColumns(const Metadata& metadata, const std::vector<ColumnPath>& columns);

// A JSON array of the dotted names, as operation parameters and tags hold them.
std::string ColumnNamesJson(const std::vector<ColumnPath>& columns);

// `path` as the schema spells it, or nothing if there is no such column.
std::optional<ColumnPath> ResolveColumnPath(const Schema& schema, const ColumnPath& path);

}  // namespace silt
