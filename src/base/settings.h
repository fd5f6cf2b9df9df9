#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace silt {

enum class SettingKind {
  kBoolean,
  kCount,      // A whole number, at least 0.
  kPositive,   // A whole number, at least 1.
  kBytes,      // A positive size such as 1073741824, 512m or 1GB. Units are binary.
  kMebibytes,  // The same, but a bare number is MiB.
  kRatio,      // From 0 to 1.
  kChoice,
  kTimeZone,
  kText,
};

struct SettingSpec {
  std::string_view name;
  SettingKind kind;
  std::string_view default_value;  // Empty: unset.
  std::string_view description;
  std::string_view choices;  // For kChoice, separated by '|'.
  std::string_view error_class = "INVALID_CONF_VALUE";
};

// Every setting that has an effect.
std::span<const SettingSpec> AllSettings();

// Whether `name` is a Spark tuning setting that cannot change a result.
bool IsIgnoredSparkSetting(std::string_view name);

// A session's settings. Values are checked when set, so reading cannot fail. Names are matched
// without regard to case; asking for a name that AllSettings lacks is a bug.
class Settings {
 public:
  // Returns a notice if the setting is accepted but has no effect. Throws for an unknown name or
  // a bad value.
  std::optional<std::string> Set(std::string_view name, std::string_view value);
  void Reset(std::string_view name);

  // Whether the user gave it a value.
  bool IsSet(std::string_view name) const;

  // The value, else the default, else nothing. Choices come back in their listed spelling, and
  // sizes in bytes.
  std::optional<std::string> Find(std::string_view name) const;
  std::optional<bool> FindBool(std::string_view name) const;
  std::optional<int64_t> FindInt(std::string_view name) const;

  // For settings that have a default.
  std::string Get(std::string_view name) const { return Find(name).value(); }
  bool GetBool(std::string_view name) const { return FindBool(name).value(); }
  int64_t GetInt(std::string_view name) const { return FindInt(name).value(); }
  double GetDouble(std::string_view name) const;

  // What SET shows for a name that the user typed. Throws for an unknown name.
  std::optional<std::string> Show(std::string_view name) const;
  const std::map<std::string, std::string, std::less<>>& explicit_values() const { return values_; }

  // The table properties that spark.databricks.delta.properties.defaults.* gives new tables.
  std::map<std::string, std::string> DefaultTableProperties() const;

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

// A size such as "128m" or "1 GB" in bytes, a bare number counting `bare_unit` bytes each.
std::optional<int64_t> ParseByteSize(std::string_view text, int64_t bare_unit = 1);

}  // namespace silt
