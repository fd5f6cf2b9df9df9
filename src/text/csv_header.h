#pragma once

#include "text/csv_outline.h"

namespace silt {

// Finds a file's separator, its names and its first row. Nothing if it ends before those.
std::optional<CsvOutline> ReadCsvHeader(CsvFile& file, const CsvHints& hints);

}  // namespace silt
