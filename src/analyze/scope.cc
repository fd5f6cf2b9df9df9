#include "analyze/scope.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyze/cast.h"
#include "analyze/operators.h"
#include "base/text.h"

namespace silt {
namespace {

std::string QualifiedName(const NamedExpr& column) {
  return column.qualifier.empty() ? ToString({column.name})
                                  : ToString({column.qualifier.back(), column.name});
}

// The column named by the part `at`, with the parts before it as its qualifier.
const NamedExpr* FindColumn(std::span<const NamedExpr> columns, const sql::Name& name, size_t at) {
  const NamedExpr* found = nullptr;
  for (const NamedExpr& column : columns) {
    if (!EqualsIgnoreCase(column.name, name[at]) || (at == 0 && column.hidden)) continue;
    if (!Qualifies(std::span(name).first(at), column)) continue;
    if (found && !SameExpr(*found->expr, *column.expr)) {
      throw Error("AMBIGUOUS_REFERENCE",
                  fmt::format("{} could be {} or {}.", ToString(name), QualifiedName(*found),
                              QualifiedName(column)),
                  "Qualify it with its table's name, or give the columns different names.");
    }
    found = &column;
  }
  return found;
}

}  // namespace

Scope Scope::Nested(std::span<const NamedExpr> inner) const {
  Scope nested = *this;
  nested.columns = inner;
  nested.outer = this;
  nested.in_aggregates = nullptr;
  return nested;
}

ExprPtr Scope::Find(const sql::Name& name) const {
  for (size_t at = name.size(); at-- > 0;) {
    const NamedExpr* column = FindColumn(columns, name, at);
    if (!column) continue;
    ExprPtr value = column->expr;
    for (size_t i = at + 1; i < name.size(); ++i) value = AccessField(value, name[i]);
    return value;
  }
  return outer ? outer->Find(name) : nullptr;
}

Error Scope::Unresolved(const sql::Name& name) const {
  constexpr size_t kMostListed = 12;
  std::vector<std::string> names;
  for (const Scope* scope = this; scope; scope = scope->outer) {
    for (const NamedExpr& column : scope->columns) {
      const std::string shown = name.size() > 1 ? QualifiedName(column) : ToString({column.name});
      if (names.size() > kMostListed || !IndexIgnoreCase(names, shown)) names.push_back(shown);
    }
  }
  const std::string listing =
      fmt::format("The columns here are {}{}.",
                  fmt::join(std::span(names).first(std::min(names.size(), kMostListed)), ", "),
                  names.size() > kMostListed ? " and more" : "");
  return Error(
      names.empty() ? "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION" : "UNRESOLVED_COLUMN.WITH_SUGGESTION",
      fmt::format("There is no column {}.", ToString(name)),
      DidYouMean(ToString(name), names, names.empty() ? "Put text in quotes." : listing));
}

bool Qualifies(std::span<const std::string> qualifier, const NamedExpr& column) {
  return qualifier.size() <= column.qualifier.size() &&
         std::ranges::equal(qualifier, std::span(column.qualifier).last(qualifier.size()),
                            EqualsIgnoreCase);
}

ExprPtr AccessField(const ExprPtr& value, const std::string& name) {
  const Type& type = value->type;
  if (type.is(TypeKind::kMap)) {
    return Sql("map_extract_value($0, $1)", {value, Cast(TextLiteral(name), type.key())},
               type.value());
  }
  if (type.is(TypeKind::kArray) && type.element().is(TypeKind::kStruct)) {
    return Transform(value, [&](const ExprPtr& element) { return AccessField(element, name); });
  }
  if (!type.is(TypeKind::kStruct)) {
    throw Error("INVALID_EXTRACT_BASE_FIELD_TYPE",
                fmt::format("{} has no fields, so it has no {}.", type.ToSql(), name));
  }
  if (const std::optional<size_t> index = FindField(type.fields(), name))
    return GetField(value, *index);
  throw Error("FIELD_NOT_FOUND", fmt::format("{} has no field {}.", type.ToSql(), name),
              DidYouMean(name, FieldNames(type.fields())));
}

}  // namespace silt
