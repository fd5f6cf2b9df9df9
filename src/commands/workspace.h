#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/context.h"
#include "catalog/catalog.h"
#include "engine/engine.h"
#include "engine/sources.h"
#include "log/table.h"
#include "sql/ast.h"

namespace silt {

// Arrow data by its name in lower case.
using ArrowInputs = std::map<std::string, std::shared_ptr<ArrowSource>>;

struct TemporaryView {
  sql::CommonTable definition;
  // What its names meant when it was defined.
  CatalogPath current_schema;
  ArrowInputs inputs;
  // What its query gave then, whatever a * in it stands for now.
  std::vector<std::string> columns;
};

// A table that a statement names.
struct NamedTable {
  std::shared_ptr<Table> table;
  // Empty for delta.`path`.
  CatalogPath path;
  bool managed = false;

  // As SQL spells it.
  std::string name() const;
};

// What a session keeps between its statements. Used by one thread at a time.
class Workspace {
 public:
  Workspace(const std::string& warehouse, Settings settings);

  Resources& resources() { return resources_; }
  Context context() { return resources_.context(); }
  Engine& engine() { return engine_; }
  Catalog& catalog() { return catalog_; }
  CatalogPath& current_schema() { return current_schema_; }
  std::map<std::string, TemporaryView>& views() { return views_; }
  // Whether the running statement has made a write of the kind that takes txnVersion.
  bool& used_app_version() { return used_app_version_; }

  // The handle for a location, which remembers its latest snapshot.
  std::shared_ptr<Table> TableAt(std::string_view location);

  // The last parts of a path of `length` parts, completed from the current schema. Throws if the
  // catalog or the schema that they are in does not exist.
  CatalogPath Qualify(const sql::Name& name, size_t length, const CatalogPath& current) const;
  CatalogPath Qualify(const sql::Name& name, size_t length) const {
    return Qualify(name, length, current_schema_);
  }

  // Looks only in the catalog: nothing need be at the location.
  std::optional<NamedTable> FindTable(const sql::TableName& name, const CatalogPath& current);
  // Throws TABLE_OR_VIEW_NOT_FOUND.
  NamedTable OpenTable(const sql::TableName& name, const CatalogPath& current);
  // The same, for statements that cannot take a view.
  NamedTable OpenTable(const sql::TableName& name);

  const TemporaryView* FindView(const sql::Name& name) const;

 private:
  Resources resources_;
  Engine engine_;
  Catalog catalog_;
  CatalogPath current_schema_ = kDefaultSchema;
  std::map<std::string, TemporaryView> views_;
  std::map<std::string, std::shared_ptr<Table>, std::less<>> tables_;
  bool used_app_version_ = false;
};

// Whether `name` is format.`path`. A schema may have a format's name, so the path must look like
// one.
bool IsPathName(const sql::Name& name, std::string_view format);

}  // namespace silt
