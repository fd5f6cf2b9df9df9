#pragma once

#include <duckdb.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <memory>
#include <vector>

#include "base/internal_error.h"

namespace silt {

// The sources of one kind that a connection's SQL refers to by number. They end with it.
template <typename Source>
class StatementSources : public duckdb::ClientContextState {
 public:
  static std::vector<std::shared_ptr<Source>>& Of(duckdb::ClientContext& client) {
    return client.registered_state->GetOrCreate<StatementSources>(Source::kFunctionName)->sources_;
  }

  static std::shared_ptr<Source> Find(duckdb::ClientContext& client, const std::string& number) {
    const size_t index = std::stoull(number);
    if (index >= Of(client).size())
      throw InternalError("The SQL names a source that its statement lacks.");
    return Of(client)[index];
  }

  // Returns the call of the table function that scans `source`.
  static std::string Add(duckdb::ClientContext& client, std::shared_ptr<Source> source) {
    Of(client).push_back(std::move(source));
    return std::string(Source::kFunctionName) + "('" + std::to_string(Of(client).size() - 1) + "')";
  }

 private:
  std::vector<std::shared_ptr<Source>> sources_;
};

inline std::string SourceColumnName(size_t index) { return "c" + std::to_string(index); }

}  // namespace silt
