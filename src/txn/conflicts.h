#pragma once

#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "base/context.h"
#include "log/snapshot.h"
#include "skipping/predicate.h"

namespace silt {

enum class IsolationLevel { kSerializable, kWriteSerializable, kSnapshotIsolation };

// What a transaction's outcome depends on.
struct ReadSet {
  bool whole_table = false;
  std::vector<Predicate> predicates;
  // As CanonicalPath spells them.
  std::unordered_set<std::string> paths;
  std::set<std::string> app_ids;

  bool has_rows() const { return whole_table || !predicates.empty() || !paths.empty(); }
};

// The level at which `commit` is checked, on a table with `metadata`.
IsolationLevel IsolationOf(const CommitActions& commit, const Metadata& metadata);

// Throws unless `ours`, made by reading `reads` from `read`, may follow `winner`, which became
// `version` meanwhile.
void CheckForConflict(const Context& context, const Snapshot& read, const ReadSet& reads,
                      const CommitActions& ours, const CommitActions& winner, Version version);

}  // namespace silt
