#pragma once

#include <duckdb.hpp>
#include <string>

#include "base/context.h"

namespace silt {

// An in-memory DuckDB with Silt's scans and functions, sized by a Context.
class Database {
 public:
  // The time zone in which its connections start.
  static constexpr char kZone[] = "UTC";

  explicit Database(const Context& context);

  // Whether it is healthy, and has the threads, memory and spill folder that `context` asks for.
  bool Serves(const Context& context) const;
  duckdb::DuckDB& duckdb() { return *duckdb_; }

 private:
  struct Limits {
    int threads;
    int64_t memory;
    std::string spill_directory;

    static Limits Of(const Context& context);
    bool operator==(const Limits&) const = default;
  };

  const Limits limits_;
  std::unique_ptr<duckdb::DuckDB> duckdb_;
};

}  // namespace silt
