#pragma once

#include <string>
#include <vector>

#include "layout/tiling.h"
#include "parquet/leaf.h"

namespace silt {

// Turns the values of a leaf column, which is in no array or map, into numbers that order as Spark
// orders the values. Numbers of up to 64 bits map exactly. Strings and wide decimals map to their
// rank among landmarks, which come from a sample.
class SortKeys {
 public:
  explicit SortKeys(const LeafColumn& column) : column_(column) {}

  bool needs_landmarks() const {
    return column_.physical == Physical::kText || column_.physical == Physical::kInt128;
  }
  // Takes at most about `count` of the sample's values.
  void SetLandmarks(const LeafSlice& sample, size_t count);

  // One key per row. Thread-safe.
  void Map(const LeafSlice& slice, std::vector<uint64_t>& keys) const;

 private:
  void MapValues(const LeafSlice& slice, uint64_t* keys) const;
  uint64_t Rank(std::string_view padded) const;

  const LeafColumn& column_;
  std::vector<std::string> landmarks_;
  // The bytes that all landmarks start with, and each one's next eight.
  std::string shared_prefix_;
  std::vector<uint64_t> heads_;
};

}  // namespace silt
