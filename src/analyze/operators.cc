#include "analyze/operators.h"

#include <fmt/format.h>

namespace silt {
namespace {

using enum TypeKind;

ExprPtr Chain(const std::string& name, Exprs terms, bool if_empty) {
  if (terms.empty()) return BoolLiteral(if_empty);
  if (terms.size() == 1) return terms[0];
  std::string sql = Placeholders(0, terms.size(), " " + name + " ");
  return Sql(std::move(sql), std::move(terms), kBoolean, name);
}

}  // namespace

ExprPtr And(Exprs terms) { return Chain("and", std::move(terms), true); }
ExprPtr Or(Exprs terms) { return Chain("or", std::move(terms), false); }
ExprPtr Not(ExprPtr term) { return Sql("NOT $0", {std::move(term)}, kBoolean, "not"); }
ExprPtr IsNullTest(ExprPtr value) {
  return Sql("$0 IS NULL", {std::move(value)}, kBoolean, "isnull");
}

ExprPtr IsNotTrue(ExprPtr condition) {
  return Sql("NOT coalesce($0, false)", {std::move(condition)}, kBoolean);
}

ExprPtr Case(Exprs branches) {
  std::string sql = "CASE";
  for (size_t i = 0; i + 1 < branches.size(); i += 2)
    sql += fmt::format(" WHEN ${} THEN ${}", i, i + 1);
  if (branches.size() % 2 == 1) sql += fmt::format(" ELSE ${}", branches.size() - 1);
  const Type type = branches[1]->type;
  return Sql(sql + " END", std::move(branches), type);
}

ExprPtr If(ExprPtr condition, ExprPtr then, ExprPtr otherwise) {
  return Case({std::move(condition), std::move(then), std::move(otherwise)});
}

ExprPtr NullWhereNull(ExprPtr subject, ExprPtr value) {
  if (subject->name == "struct" || (subject->is_literal() && !subject->is_null())) return value;
  return Case({Not(IsNullTest(std::move(subject))), std::move(value)});
}

ExprPtr Coalesce(Exprs values) {
  const Type type = values[0]->type;
  return Sql("coalesce($*)", std::move(values), type);
}

ExprPtr Concat(Exprs strings) {
  if (strings.size() == 1) return strings[0];
  // Halving keeps the engine's tree shallow, however many there are.
  const auto middle = strings.begin() + std::ssize(strings) / 2;
  return Sql("$0 || $1", {Concat({strings.begin(), middle}), Concat({middle, strings.end()})},
             strings[0]->type);
}

ExprPtr MakeStruct(Exprs values, const std::vector<std::string>& names) {
  Schema fields;
  for (size_t i = 0; i < values.size(); ++i) fields.push_back({names[i], values[i]->type});
  return Sql("row($*)", std::move(values), Type::Struct(std::move(fields)), "struct");
}

ExprPtr GetField(const ExprPtr& value, size_t index) {
  if (value->name == "struct") return value->args[index];
  const Field& field = value->type.fields()[index];
  return Sql("struct_extract($0, $1)", {value, TextLiteral(field.name)}, field.type, "field");
}

ExprPtr MakeArray(Exprs elements, const Type& element_type) {
  return Sql("[$*]", std::move(elements), Type::Array(element_type), "array");
}

ExprPtr MapKeys(const ExprPtr& map) {
  return Sql("map_keys($0)", {map}, Type::Array(map->type.key()));
}
ExprPtr MapValues(const ExprPtr& map) {
  return Sql("map_values($0)", {map}, Type::Array(map->type.value()));
}

ExprPtr MapEntries(const ExprPtr& map) {
  return Sql("map_entries($0)", {map},
             Type::Array(Type::Struct({{"key", map->type.key()}, {"value", map->type.value()}})));
}

ExprPtr MakeMap(ExprPtr keys, ExprPtr values) {
  const Type type = Type::Map(keys->type.element(), values->type.element());
  return Sql("map($0, $1)", {std::move(keys), std::move(values)}, type);
}

ExprPtr Transform(const ExprPtr& array, const std::function<ExprPtr(const ExprPtr&)>& transform) {
  const ExprPtr element = NewVariable(array->type.element());
  const ExprPtr body = transform(element);
  if (body == element) return array;
  if (array->name == "array" && std::ranges::all_of(array->args, &Expr::is_literal)) {
    Exprs elements;
    for (const ExprPtr& literal : array->args) elements.push_back(transform(literal));
    return MakeArray(std::move(elements), body->type);
  }
  return Sql("list_transform($0, $1)", {array, Lambda({element}, body)}, Type::Array(body->type));
}

ExprPtr Once(const ExprPtr& value, const std::function<ExprPtr(const ExprPtr&)>& use) {
  constexpr int64_t kLargestRepeated = 40;
  return value->size <= kLargestRepeated && !value->has(kIsVolatile) ? use(value)
                                                                     : Shared(value, use);
}

ExprPtr Shared(const ExprPtr& value, const std::function<ExprPtr(const ExprPtr&)>& use) {
  if (value->size == 1 && !value->has(kIsVolatile)) return use(value);
  const ExprPtr variable = NewVariable(value->type);
  const ExprPtr body = use(variable);
  int uses = 0;
  const ExprPtr pasted = Rewrite(
      body, [&](const ExprPtr& part) { return part == variable && ++uses == 1 ? value : nullptr; });
  if (uses <= 1) return pasted;
  // The engine takes no subquery inside a lambda.
  if (body->has(kHasSubquery)) return use(value);
  return Sql("list_transform([$0], $1)[1]", {value, Lambda({variable}, body)}, body->type);
}

// The engine folds only within one type, so the start and the elements travel as like structs.
ExprPtr Fold(const ExprPtr& array, const ExprPtr& start, const ExprPtr& lambda) {
  const ExprPtr no_element = NullOf(array->type.element());
  const auto pair = [](const ExprPtr& so_far, const ExprPtr& element) {
    return MakeStruct({so_far, element}, {"so_far", "element"});
  };
  const ExprPtr first = pair(start, no_element);
  const ExprPtr left = NewVariable(first->type);
  const ExprPtr right = NewVariable(first->type);
  const ExprPtr step =
      pair(ApplyLambda(lambda, {GetField(left, 0), GetField(right, 1)}), no_element);
  const ExprPtr rest =
      Transform(array, [&](const ExprPtr& element) { return pair(NullOf(start->type), element); });
  return GetField(
      Sql("list_reduce($0, $1)",
          {Concat({MakeArray({first}, first->type), rest}), Lambda({left, right}, step)},
          first->type),
      0);
}

ExprPtr JoinStrings(ExprPtr array, ExprPtr separator) {
  // The initial value makes an empty array safe, and the first separator is cut off again.
  return Sql(
      "substring(list_reduce(list_filter($0, lambda part: part IS NOT NULL), "
      "lambda joined, part: joined || $1 || part, ''), length($1) + 1)",
      {std::move(array), std::move(separator)}, kString);
}

ExprPtr MapChildren(const ExprPtr& value, const Type& to,
                    const std::function<ExprPtr(const ExprPtr&, size_t)>& change) {
  const auto each = [&](const ExprPtr& array, size_t index) {
    return Transform(array, [&](const ExprPtr& child) { return change(child, index); });
  };
  if (to.is(kArray)) return each(value, 0);
  if (to.is(kMap)) return MakeMap(each(MapKeys(value), 0), each(MapValues(value), 1));
  Exprs fields;
  for (size_t i = 0; i < to.fields().size(); ++i) {
    fields.push_back(change(i < value->type.fields().size() ? GetField(value, i) : nullptr, i));
  }
  return NullWhereNull(value, MakeStruct(std::move(fields), FieldNames(to.fields())));
}

ExprPtr Fail(Type type, Exprs args, std::function<Error(const Row&)> describe) {
  Kernel kernel{[describe = std::move(describe)](const Row& row) -> Value { throw describe(row); }};
  return CallKernel("fail", std::move(kernel).SeeingNulls().Volatile(), std::move(args),
                    std::move(type));
}

std::string Placeholders(size_t first, size_t count, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < count; ++i)
    text += fmt::format("{}${}", i > 0 ? separator : "", first + i);
  return text;
}

}  // namespace silt
