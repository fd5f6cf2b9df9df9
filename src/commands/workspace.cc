#include "commands/workspace.h"

#include <fmt/format.h>

#include "base/text.h"

namespace silt {
namespace {

constexpr size_t kMaxOpenTables = 64;
constexpr size_t kMaxNameBytes = 200;

}  // namespace

std::string NamedTable::name() const {
  return path.empty() ? "delta." + QuoteIdentifier(table->location()) : ToString(path);
}

Workspace::Workspace(const std::string& warehouse, Settings settings)
    : resources_(std::move(settings)), catalog_(OpenStore(warehouse)) {}

std::shared_ptr<Table> Workspace::TableAt(std::string_view location) {
  std::shared_ptr<Store> store = OpenStore(location);
  if (const auto open = tables_.find(store->location()); open != tables_.end()) return open->second;
  if (tables_.size() >= kMaxOpenTables)
    std::erase_if(tables_, [](const auto& open) { return open.second.use_count() == 1; });
  return tables_[store->location()] = std::make_shared<Table>(store);
}

CatalogPath Workspace::Qualify(const sql::Name& name, size_t length,
                               const CatalogPath& current) const {
  if (name.size() > length) {
    throw Error("REQUIRES_SINGLE_PART_NAMESPACE",
                fmt::format("The name {} has too many parts.", ToString(name)),
                "A table is [[catalog.]schema.]name.");
  }
  CatalogPath path(current.begin(), current.begin() + static_cast<int>(length - name.size()));
  for (const std::string& part : name) {
    if (part.empty() || part.size() > kMaxNameBytes)
      throw Error("INVALID_SCHEMA_OR_RELATION_NAME",
                  fmt::format("A name must have from 1 to {} bytes.", kMaxNameBytes));
    path.push_back(ToLower(part));
  }
  for (CatalogPath parent; parent.size() + 1 < length;) {
    const CatalogPath siblings_in = parent;
    parent.push_back(path[parent.size()]);
    if (catalog_.HasNamespace(parent)) continue;
    const bool is_catalog = parent.size() == 1;
    throw Error(
        is_catalog ? "CATALOG_NOT_FOUND" : "SCHEMA_NOT_FOUND",
        fmt::format("There is no {} {}.", is_catalog ? "catalog" : "schema", ToString(parent)),
        DidYouMean(parent.back(), catalog_.List(siblings_in),
                   is_catalog ? "Make it with CREATE CATALOG." : "Make it with CREATE SCHEMA."));
  }
  return path;
}

std::optional<NamedTable> Workspace::FindTable(const sql::TableName& name,
                                               const CatalogPath& current) {
  const bool by_path =
      name.parts.size() == 2 && EqualsIgnoreCase(name.parts[0], "delta") &&
      (IsPathName(name.parts, "delta") || !catalog_.HasNamespace({current[0], "delta"}));
  if (by_path) return NamedTable{TableAt(name.parts[1])};
  CatalogPath path;
  try {
    path = Qualify(name.parts, 3, current);
  } catch (const Error& error) {
    if (error.error_class().ends_with("_NOT_FOUND")) return std::nullopt;
    throw;
  }
  const std::optional<TableEntry> entry = catalog_.FindTable(path);
  if (!entry) return std::nullopt;
  return NamedTable{TableAt(entry->location), std::move(path), entry->managed};
}

NamedTable Workspace::OpenTable(const sql::TableName& name, const CatalogPath& current) {
  if (std::optional<NamedTable> table = FindTable(name, current)) return *std::move(table);
  std::vector<std::string> names = catalog_.List(current);
  for (const auto& [view, definition] : views_) names.push_back(view);
  throw Error("TABLE_OR_VIEW_NOT_FOUND",
              fmt::format("There is no table or view {}.", ToString(name.parts)),
              DidYouMean(ToString(name.parts), names,
                         "SHOW TABLES lists the named tables, and delta.`path` reaches any other."),
              name.position);
}

NamedTable Workspace::OpenTable(const sql::TableName& name) {
  if (FindView(name.parts)) {
    throw Error(
        "EXPECT_TABLE_NOT_VIEW",
        fmt::format("{} is a view, and this statement needs a table.", ToString(name.parts)), {},
        name.position);
  }
  return OpenTable(name, current_schema_);
}

const TemporaryView* Workspace::FindView(const sql::Name& name) const {
  const auto view = name.size() == 1 ? views_.find(ToLower(name[0])) : views_.end();
  return view == views_.end() ? nullptr : &view->second;
}

bool IsPathName(const sql::Name& name, std::string_view format) {
  return name.size() == 2 && EqualsIgnoreCase(name[0], format) &&
         name[1].find_first_of("/.*") != std::string::npos;
}

}  // namespace silt
