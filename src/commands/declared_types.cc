#include "commands/declared_types.h"

#include <algorithm>

#include "analyze/coercion.h"
#include "analyze/comparison.h"
#include "analyze/operators.h"
#include "base/text.h"
#include "sql/parser.h"

namespace silt {
namespace {

constexpr char kDeclaredTypeKey[] = "__CHAR_VARCHAR_TYPE_STRING";

// The declaration may be older than some of the fields, so they are matched by name.
Type Overlay(const Type& stored, const Type& declared) {
  if (stored.is(TypeKind::kString) && declared.is(TypeKind::kString)) return declared;
  if (!stored.is_nested()) return stored;
  Schema fields = stored.fields();
  for (Field& field : fields) {
    const std::optional<size_t> index = FindField(declared.fields(), field.name);
    field.type = index && HasLengths(declared.fields()[*index].type)
                     ? Overlay(field.type, declared.fields()[*index].type)
                     : DeclaredType(field);
  }
  return stored.WithFields(std::move(fields));
}

bool HasChar(const Type& type) {
  return type.is_char() || std::ranges::any_of(type.fields(), HasChar, &Field::type);
}

ExprPtr Pad(const ExprPtr& value, const Type& declared) {
  if (!HasChar(declared)) return value;
  if (declared.is_nested()) {
    return MapChildren(value, declared, [&](const ExprPtr& child, size_t i) {
      return Pad(child, declared.fields()[i].type);
    });
  }
  Expr padded = *PadToLength(value, declared.max_length());
  padded.char_length = declared.max_length();
  return Finish(std::move(padded));
}

}  // namespace

Type DeclaredType(const Field& stored) {
  const std::optional<std::string> text = stored.StringMetadata(kDeclaredTypeKey);
  return Overlay(stored.type, text ? sql::ParseType(*text) : Type());
}

Schema DeclaredSchema(Schema stored) {
  for (Field& field : stored) field.type = DeclaredType(field);
  return stored;
}

Schema StoredSchema(Schema declared) {
  for (Field& field : declared) {
    const Type type = std::exchange(field.type, WithoutLengths(field.type));
    const std::optional<std::string> recorded = field.StringMetadata(kDeclaredTypeKey);
    if (!HasLengths(type) || (recorded && sql::ParseType(*recorded) == type)) continue;
    field.SetStringMetadata(kDeclaredTypeKey,
                            type.Contains(TypeKind::kStruct) ? type.ToSql() : type.ToString());
  }
  return declared;
}

bool HasLengths(const Type& declared) {
  return declared.max_length() > 0 ||
         std::ranges::any_of(declared.fields(), HasLengths, &Field::type);
}

std::vector<Value> Spellings(const Value& value, const Field& stored) {
  const auto* text = std::get_if<std::string>(&value);
  const Type declared = text ? DeclaredType(stored) : Type();
  if (!declared.is_char()) return {value};
  std::string spelling = text->substr(0, std::max<size_t>(text->find_last_not_of(' ') + 1, 1));
  std::vector<Value> spellings = {spelling};
  while (CountCharacters(spelling) < declared.max_length()) spellings.emplace_back(spelling += ' ');
  return spellings;
}

Relation PadCharColumns(Relation rows, const Schema& stored) {
  for (size_t i = 0; i < stored.size(); ++i)
    rows.columns[i].expr = Pad(rows.columns[i].expr, DeclaredType(stored[i]));
  return rows;
}

}  // namespace silt
