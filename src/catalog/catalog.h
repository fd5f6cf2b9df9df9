#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/store.h"

namespace silt {

// A catalog; a catalog and a schema; or those and a table. All parts are in lower case.
using CatalogPath = std::vector<std::string>;

inline const CatalogPath kDefaultSchema = {"spark_catalog", "default"};

struct TableEntry {
  std::string location;
  // Whether the catalog chose the location, and so deletes it with the table.
  bool managed = false;
};

// The names in one warehouse. Each is a small file that is published or deleted atomically, so any
// number of processes can share it. kDefaultSchema and every catalog's "default" always exist.
class Catalog {
 public:
  explicit Catalog(std::shared_ptr<Store> warehouse) : store_(std::move(warehouse)) {}

  bool HasNamespace(const CatalogPath& path) const;
  std::optional<TableEntry> FindTable(const CatalogPath& path) const;
  // The names directly under `path`, sorted.
  std::vector<std::string> List(const CatalogPath& path) const;

  // These return false if the name is taken.
  [[nodiscard]] bool AddNamespace(const CatalogPath& path);
  [[nodiscard]] bool AddTable(const CatalogPath& path, const TableEntry& entry);
  // Returns false if there is no such name.
  [[nodiscard]] bool Remove(const CatalogPath& path);

  // A location for a new table: named after it as Spark would, unless something is there already.
  std::string ChooseLocation(const CatalogPath& path) const;
  // Deletes the folder of a managed table that has no name any more.
  void DeleteData(const TableEntry& entry);

 private:
  bool Publish(const CatalogPath& path, const std::string& json);
  std::string KeyOf(const TableEntry& entry) const;

  std::shared_ptr<Store> store_;
};

}  // namespace silt
