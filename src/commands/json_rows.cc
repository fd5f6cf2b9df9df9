#include "commands/json_rows.h"

#include <arrow/api.h>

#include "base/arrow_status.h"
#include "log/arrow_json.h"
#include "log/file_chunk.h"
#include "schema/arrow_types.h"

namespace silt {

std::shared_ptr<arrow::Table> RowsFromJson(const Context& context, const Schema& schema,
                                           const std::string& lines) {
  const std::shared_ptr<arrow::Schema> layout = ToArrow(schema, SessionZone(context).name());
  const std::shared_ptr<arrow::StructArray> rows =
      JsonLinesToArrow(lines, arrow::struct_(layout->fields()));
  return arrow::Table::Make(layout, rows->fields(), rows->length());
}

}  // namespace silt
