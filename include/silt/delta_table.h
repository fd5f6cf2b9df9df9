#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "silt/session.h"

namespace silt {

class OptimizeBuilder;

// A handle to one table, with the operations of Delta Spark's class of this name. Each runs as a
// statement of the session, which the handle keeps alive, and throws Error on failure.
class DeltaTable {
 public:
  // These two throw if there is no such table. `name` is as in SQL: [[catalog.]schema.]table.
  static DeltaTable ForPath(const Session& session, std::string_view path);
  static DeltaTable ForName(const Session& session, std::string_view name);
  static bool IsDeltaTable(const Session& session, std::string_view path);

  const std::string& location() const { return location_; }

  OptimizeBuilder Optimize() const;

  // All rows.
  Result Read() const;
  // The newest commits first.
  Result History(std::optional<int64_t> limit = std::nullopt) const;
  Result Detail() const;
  Result Vacuum(std::optional<double> retention_hours = std::nullopt) const;
  Result RestoreToVersion(int64_t version) const;
  Result RestoreToTimestamp(std::string_view timestamp) const;

 private:
  friend class OptimizeBuilder;

  DeltaTable(Session session, std::string location)
      : session_(std::move(session)), location_(std::move(location)) {}

  std::string Name() const;
  Result RunOptimize(const std::vector<std::string>& predicates,
                     const std::vector<std::string>& zorder_by) const;

  mutable Session session_;
  std::string location_;
};

// An OPTIMIZE in the making. Executing it returns the statement's row of metrics.
class OptimizeBuilder {
 public:
  // Narrows it to the partitions for which a SQL predicate holds, as well as any given before.
  OptimizeBuilder Where(std::string predicate) const;

  // Compacts, or clusters a table that has clustering columns.
  Result ExecuteCompaction() const;
  // Names are as in SQL: s.f is a struct's field, and `a.b` a name with a dot.
  Result ExecuteZOrderBy(const std::vector<std::string>& columns) const;

 private:
  friend class DeltaTable;

  explicit OptimizeBuilder(DeltaTable table) : table_(std::move(table)) {}

  DeltaTable table_;
  std::vector<std::string> predicates_;
};

}  // namespace silt
