#include "engine/file_mapping.h"

#include <fmt/format.h>

#include <algorithm>
#include <duckdb/function/cast/cast_function_set.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>

#include "base/text.h"
#include "engine/duckdb_types.h"
#include "engine/variant_unshredding.h"
#include "silt/error.h"

namespace silt {
namespace {

using Definition = duckdb::MultiFileColumnDefinition;
using Id = duckdb::LogicalTypeId;

// No Parquet column is called this.
const std::string kAbsent("\0absent", 7);

// Whether a file's values keep their meaning as `type`. Those out of its range fail when cast.
bool IsReadableAs(const duckdb::LogicalType& stored, const Type& type) {
  using enum TypeKind;
  if (stored.id() == Id::SQLNULL) return true;
  switch (type.kind()) {
    case kArray:
      return stored.id() == Id::LIST;
    case kMap:
      return stored.id() == Id::MAP;
    case kStruct:
      return stored.id() == Id::STRUCT;
    case kVariant:
      return stored.id() == Id::STRUCT;
    case kString:
    case kBinary:
      return stored.InternalType() == duckdb::PhysicalType::VARCHAR;
    case kDecimal:
      return stored.IsIntegral() ||
             (stored.id() == Id::DECIMAL && duckdb::DecimalType::GetScale(stored) <= type.scale());
    case kDouble:
      return stored.IsIntegral() || stored.IsFloating();
    case kTimestamp:
    case kTimestampNtz:
      return stored.id() == Id::TIMESTAMP || stored.id() == Id::TIMESTAMP_TZ ||
             stored.id() == Id::TIMESTAMP_NS || (stored.id() == Id::DATE && type.is(kTimestampNtz));
    default:
      return type.is_integral() ? stored.IsIntegral() : stored == ToDuckDb(type);
  }
}

class Mapper {
 public:
  Mapper(ColumnMappingMode mode, const std::string& file) : mode_(mode), file_(file) {}

  Definition* Find(const Field& field, FileColumns& local) const {
    const std::optional<int64_t> id =
        mode_ == ColumnMappingMode::kId ? FieldId(field) : std::nullopt;
    if (id && std::ranges::all_of(
                  local, [](const Definition& column) { return column.identifier.IsNull(); })) {
      throw Error(
          "FAILED_READ_FILE",
          fmt::format("The data file {} has no field ids, which its table's column mapping needs.",
                      file_));
    }
    const std::string name = PhysicalName(field, mode_);
    auto found = std::ranges::find_if(local, [&](const Definition& column) {
      return id ? !column.identifier.IsNull() && column.GetIdentifierFieldId() == *id
                : column.name == name;
    });
    if (!id && found == local.end())
      found = std::ranges::find_if(
          local, [&](const Definition& column) { return EqualsIgnoreCase(column.name, name); });
    return found == local.end() ? nullptr : &*found;
  }

  void Map(const Field& field, Definition* stored, Definition& column) const {
    column.default_expression =
        duckdb::make_uniq<duckdb::ConstantExpression>(duckdb::Value(column.type));
    column.children.clear();
    const bool absent =
        stored == nullptr || field.type.is(TypeKind::kVoid) || stored->type.id() == Id::SQLNULL;
    column.identifier = absent ? kAbsent : stored->name;
    if (absent) return;
    if (!IsReadableAs(stored->type, field.type)) {
      throw Error("FAILED_READ_FILE",
                  fmt::format("The data file {} stores {} as {}, but the table's schema says {}.",
                              file_, field.name, stored->type.ToString(), field.type.ToSql()));
    }
    const Schema& fields = field.type.fields();
    if (field.type.is(TypeKind::kStruct)) {
      for (const Field& child : fields) MapChild(child, Find(child, stored->children), column);
    } else if (field.type.is(TypeKind::kArray)) {
      // Writers name these levels as they like, but DuckDB's remapping knows only its own names.
      MapChild({"list", field.type.element()}, Renamed(stored->children.at(0), "list"), column);
    } else if (field.type.is(TypeKind::kMap)) {
      FileColumns& entry = stored->children.at(0).children;
      for (size_t i = 0; i < 2; ++i)
        MapChild(fields[i], Renamed(entry.at(i), fields[i].name), column);
    }
  }

 private:
  static Definition* Renamed(Definition& column, const std::string& name) {
    column.name = name;
    return &column;
  }

  void MapChild(const Field& field, Definition* stored, Definition& parent) const {
    Map(field, stored, parent.children.emplace_back(field.name, ToDuckDb(field.type)));
  }

  const ColumnMappingMode mode_;
  const std::string& file_;
};

// No function means DuckDB's own cast.
duckdb::BoundCastInfo BindStructCast(duckdb::BindCastInput& /*input*/,
                                     const duckdb::LogicalType& from,
                                     const duckdb::LogicalType& to) {
  return IsShreddedVariant(from) && to == ToDuckDb(TypeKind::kVariant) ? UnshredVariants : nullptr;
}

duckdb::CastFunctionSet& FileCasts() {
  static duckdb::CastFunctionSet* const kCasts = [] {
    auto* casts = new duckdb::CastFunctionSet();
    // The bytes are the same. DuckDB's own casts between these two would escape them.
    casts->RegisterCastFunction(Id::BLOB, Id::VARCHAR, duckdb::DefaultCasts::ReinterpretCast);
    casts->RegisterCastFunction(Id::VARCHAR, Id::BLOB, duckdb::DefaultCasts::ReinterpretCast);
    const auto any_struct = duckdb::LogicalType::STRUCT({{"any", duckdb::LogicalType::ANY}});
    casts->RegisterCastFunction(any_struct, any_struct, BindStructCast);
    return casts;
  }();
  return *kCasts;
}

void Rebind(duckdb::Expression& expression) {
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_CAST) {
    auto& cast = expression.Cast<duckdb::BoundCastExpression>();
    duckdb::GetCastFunctionInput no_session;
    cast.bound_cast = FileCasts().GetCastFunction(cast.source_type(), cast.return_type, no_session);
  }
  duckdb::ExpressionIterator::EnumerateChildren(expression, Rebind);
}

}  // namespace

bool MapColumn(const Field& field, ColumnMappingMode mode, FileColumns& local,
               const std::string& file, Definition& column) {
  const Mapper mapper(mode, file);
  Definition* stored = mapper.Find(field, local);
  mapper.Map(field, stored, column);
  return stored != nullptr && (stored->type != column.type ||
                               (mode != ColumnMappingMode::kNone && field.type.is_nested()));
}

void RebindCasts(duckdb::MultiFileReaderData& reader_data) {
  for (const auto& expression : reader_data.expressions) Rebind(*expression);
  for (const auto& [column, expression] : reader_data.reader->expression_map) Rebind(*expression);
}

duckdb::unique_ptr<duckdb::TableFilter> FilterAfterConversion(const duckdb::TableFilter& filter,
                                                              const duckdb::LogicalType& type) {
  // An optional filter only saves work, and is not written to be evaluated row by row.
  if (filter.filter_type == duckdb::TableFilterType::OPTIONAL_FILTER) return nullptr;
  return duckdb::make_uniq<duckdb::ExpressionFilter>(
      filter.ToExpression(duckdb::BoundReferenceExpression(type, 0)));
}

}  // namespace silt
