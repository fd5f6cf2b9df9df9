#pragma once

#include "commands/insert_columns.h"
#include "commands/row_removal.h"

namespace silt {

// REPLACE USING and REPLACE ON: the table's rows that match some row of `source`, which must be
// readable repeatedly. Throws at once if the statement's columns or condition do not resolve.
RowFilter RowsMatchingSource(StatementRun& run, const sql::Insert& insert,
                             const InsertColumns& columns, const Schema& table_schema,
                             const std::shared_ptr<const Source>& source);

}  // namespace silt
