#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace silt {

// The numeric kinds stand in order of widening.
enum class TypeKind : uint8_t {
  kVoid,
  kBoolean,
  kByte,
  kShort,
  kInteger,
  kLong,
  kDecimal,
  kFloat,
  kDouble,
  kString,
  kBinary,
  kDate,
  kTimestamp,
  kTimestampNtz,
  kArray,
  kMap,
  kStruct,
  kVariant,
  // Expressions have these two, but no Delta column does.
  kYearMonthInterval,
  kDayTimeInterval,
};

enum class IntervalUnit : uint8_t { kYear, kMonth, kDay, kHour, kMinute, kSecond };

struct Field;
using Schema = std::vector<Field>;

inline constexpr size_t kMaxColumns = 32'768;

// A Spark SQL type. Immutable and cheap to copy.
class Type {
 public:
  // For kinds without parameters. An interval spans all the units of its kind.
  Type(TypeKind kind = TypeKind::kVoid);  // NOLINT(google-explicit-constructor)

  static Type Decimal(int precision, int scale);
  static Type Interval(IntervalUnit first, IntervalUnit last);
  static Type Array(Type element, bool contains_null = true);
  static Type Map(Type key, Type value, bool value_contains_null = true);
  static Type Struct(Schema fields);
  // Strings with a declared length. They occur in DDL; a table's schema holds plain strings, and
  // the declaration in the field's metadata.
  static Type Varchar(int length);
  static Type Char(int length);

  TypeKind kind() const { return kind_; }
  bool is(TypeKind kind) const { return kind_ == kind; }
  bool is_integral() const { return kind_ >= TypeKind::kByte && kind_ <= TypeKind::kLong; }
  bool is_floating() const { return is(TypeKind::kFloat) || is(TypeKind::kDouble); }
  bool is_numeric() const { return kind_ >= TypeKind::kByte && kind_ <= TypeKind::kDouble; }
  bool is_timestamp() const { return is(TypeKind::kTimestamp) || is(TypeKind::kTimestampNtz); }
  bool is_datetime() const { return is(TypeKind::kDate) || is_timestamp(); }
  bool is_interval() const { return kind_ >= TypeKind::kYearMonthInterval; }
  bool is_nested() const { return kind_ >= TypeKind::kArray && kind_ <= TypeKind::kStruct; }

  int precision() const { return first_; }
  int scale() const { return second_; }
  IntervalUnit first_unit() const { return static_cast<IntervalUnit>(first_); }
  IntervalUnit last_unit() const { return static_cast<IntervalUnit>(second_); }
  // 0 for anything but CHAR and VARCHAR.
  int max_length() const { return is(TypeKind::kString) ? first_ : 0; }
  bool is_char() const { return is(TypeKind::kString) && second_ != 0; }

  // A struct's fields; an array's "element"; a map's "key" and "value". Empty for other kinds.
  const Schema& fields() const;
  const Type& element() const;
  const Type& key() const { return element(); }
  const Type& value() const;
  // The same kind of nested type with other children.
  Type WithFields(Schema fields) const;

  // Whether this type, or one nested in it, has `kind`.
  bool Contains(TypeKind kind) const;

  // Spark's spelling: "bigint", "decimal(10,2)", "struct<a:int,b:array<string>>".
  std::string ToString() const;
  // As DDL spells it: "STRUCT<a: INT NOT NULL>".
  std::string ToSql() const;

  // Compares kinds, parameters and field names, but not nullability or metadata.
  bool operator==(const Type& other) const;

 private:
  TypeKind kind_;
  int32_t first_ = 0;
  int32_t second_ = 0;
  std::shared_ptr<const Schema> fields_;
};

struct Field {
  std::string name;
  Type type;
  bool nullable = true;
  // Each value is JSON text, so that keys which Silt does not know are carried forward unchanged.
  std::map<std::string, std::string, std::less<>> metadata;

  std::optional<std::string> StringMetadata(std::string_view key) const;
  std::optional<int64_t> IntMetadata(std::string_view key) const;
  void SetStringMetadata(std::string_view key, std::string_view text);
};

// Names from a top-level column down through struct fields.
using ColumnPath = std::vector<std::string>;

// a.`b.c`
std::string ToString(const ColumnPath& path);

// These ignore case, as all name resolution does.
std::optional<size_t> FindField(const Schema& schema, std::string_view name);
const Field* FindNestedField(const Schema& schema, const ColumnPath& path);

std::vector<std::string> FieldNames(const Schema& schema);

}  // namespace silt
