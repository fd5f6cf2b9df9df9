#include "catalog/catalog.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>

#include "base/json_writer.h"
#include "base/text.h"
#include "base/uuid.h"
#include "silt/error.h"
#include "storage/file_pattern.h"
#include "storage/uri.h"

namespace silt {
namespace {

// Dots are escaped in names, so no table's folder can be called this.
constexpr std::string_view kRoot = "_silt.catalog";
constexpr std::string_view kSuffix = ".json";
constexpr int64_t kFormatVersion = 1;

std::string Escape(const std::string& name) {
  return PercentEncode(
      name, [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '-' || c >= 0x80; });
}

std::string FolderKey(const CatalogPath& path) {
  std::string key(kRoot);
  for (const std::string& name : path) key += "/" + Escape(name);
  return key;
}

std::string EntryKey(const CatalogPath& path) { return FolderKey(path).append(kSuffix); }

}  // namespace

bool Catalog::HasNamespace(const CatalogPath& path) const {
  if (path.back() == kDefaultSchema[path.size() - 1])
    return path.size() == 1 || HasNamespace({path[0]});
  return store_->Stat(EntryKey(path)).has_value();
}

std::optional<TableEntry> Catalog::FindTable(const CatalogPath& path) const {
  const std::optional<FileContents> file = store_->Read(EntryKey(path));
  if (!file) return std::nullopt;
  const auto unreadable = [&](std::string_view why) {
    return Error("CORRUPTED_CATALOG_ENTRY",
                 fmt::format("The catalog entry {} {}.", store_->LocationOf(file->info.key), why),
                 "The table itself is not affected. Delete the entry, and name the table again "
                 "with CREATE TABLE ... LOCATION.");
  };
  try {
    thread_local simdjson::dom::parser parser;
    const simdjson::dom::element json = parser.parse(file->bytes);
    if (int64_t(json["formatVersion"]) > kFormatVersion)
      throw unreadable("was written by a later version of Silt");
    const std::string location{std::string_view(json["location"])};
    const bool managed = json["managed"];
    return TableEntry{managed ? store_->LocationOf(location) : location, managed};
  } catch (const simdjson::simdjson_error&) {
    throw unreadable("is malformed");
  }
}

std::vector<std::string> Catalog::List(const CatalogPath& path) const {
  std::vector<std::string> names;
  if (path.size() < kDefaultSchema.size()) names.push_back(kDefaultSchema[path.size()]);
  for (const FileInfo& entry : store_->List(FolderKey(path), "", ListDetail::kNames)) {
    const std::string name = entry.key.substr(entry.key.rfind('/') + 1);
    if (name.ends_with(kSuffix) && !name.starts_with('.'))
      names.push_back(DecodePath(name.substr(0, name.size() - kSuffix.size())));
  }
  std::ranges::sort(names);
  return names;
}

bool Catalog::AddNamespace(const CatalogPath& path) {
  return !HasNamespace(path) && Publish(path, fmt::format(R"({{"formatVersion":{},"id":"{}"}})",
                                                          kFormatVersion, RandomUuid()));
}

bool Catalog::AddTable(const CatalogPath& path, const TableEntry& entry) {
  // A managed location is kept relative, so that the warehouse can move.
  std::string json;
  JsonWriter(json)
      .BeginObject()
      .Key("formatVersion")
      .Int(kFormatVersion)
      .Key("id")
      .String(RandomUuid())
      .Key("location")
      .String(entry.managed ? KeyOf(entry) : entry.location)
      .Key("managed")
      .Bool(entry.managed)
      .EndObject();
  return Publish(path, json);
}

bool Catalog::Remove(const CatalogPath& path) {
  const std::string key = EntryKey(path);
  if (!store_->Delete(key)) return false;
  store_->Sync({&key, 1});
  return true;
}

std::string Catalog::ChooseLocation(const CatalogPath& path) const {
  std::string key = Escape(path[2]);
  if (path[1] != kDefaultSchema[1]) key = Escape(path[1]) + ".db/" + key;
  if (path[0] != kDefaultSchema[0]) key = Escape(path[0]) + ".catalog/" + key;
  if (!store_->List(key, "", ListDetail::kNames).empty()) key += "." + RandomUuid().substr(0, 8);
  return store_->LocationOf(key);
}

void Catalog::DeleteData(const TableEntry& entry) {
  const std::string folder = KeyOf(entry);
  // Without its log it is no table, so nobody reads one that has lost some of its files.
  for (const std::string& part : {folder + "/_delta_log", folder}) {
    for (const FileInfo& file : ListTree(*store_, part)) store_->Delete(file.key);
  }
  store_->Delete(folder);
}

bool Catalog::Publish(const CatalogPath& path, const std::string& json) {
  const PutOutcome outcome = store_->PutIfAbsent(EntryKey(path), json, Durability::kSynced);
  if (outcome != PutOutcome::kUnknown) return outcome == PutOutcome::kCreated;
  // The id tells this entry from another writer's.
  if (const std::optional<FileContents> landed = store_->Read(EntryKey(path)))
    return landed->bytes == json;
  throw Error("DELTA_COMMIT_OUTCOME_UNKNOWN",
              fmt::format("Silt cannot tell whether {} was added to the catalog.", path.back()),
              "Look for it with SHOW TABLES.");
}

std::string Catalog::KeyOf(const TableEntry& entry) const {
  return entry.location.substr(store_->location().size() + 1);
}

}  // namespace silt
