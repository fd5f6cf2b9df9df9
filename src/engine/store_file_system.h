#pragma once

#include <duckdb.hpp>
#include <duckdb/common/open_file_info.hpp>
#include <memory>
#include <string_view>

#include "storage/uri.h"

namespace silt {

inline constexpr std::string_view kStorePathPrefix = "silt-store:";

// A file for DuckDB to read through its Store. Extend it to hand more to a scan's reader.
struct StoreFileInfo : duckdb::ExtendedOpenFileInfo {
  explicit StoreFileInfo(StoredFile stored);

  // What `file` was made from, or null. SQL cannot forge one, whatever path it names.
  static const StoreFileInfo* Of(const duckdb::OpenFileInfo& file);

  const StoredFile stored;
};

duckdb::OpenFileInfo ToOpenFileInfo(duckdb::shared_ptr<StoreFileInfo> info);

// The read-only DuckDB file system that opens such files.
duckdb::unique_ptr<duckdb::FileSystem> MakeStoreFileSystem();

}  // namespace silt
