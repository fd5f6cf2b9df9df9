#pragma once

#include <functional>

#include "analyze/expr.h"

// Building blocks for expressions whose operands have the right types already.
namespace silt {

ExprPtr And(Exprs terms);
ExprPtr Or(Exprs terms);
ExprPtr Not(ExprPtr term);
ExprPtr IsNullTest(ExprPtr value);
// True where `condition` is false or NULL.
ExprPtr IsNotTrue(ExprPtr condition);

// Conditions and their results in turn, then optionally the result for other rows.
ExprPtr Case(Exprs branches);
ExprPtr If(ExprPtr condition, ExprPtr then, ExprPtr otherwise);
// `value`, but NULL where `subject` is.
ExprPtr NullWhereNull(ExprPtr subject, ExprPtr value);
ExprPtr Coalesce(Exprs values);
ExprPtr Concat(Exprs strings);

ExprPtr MakeStruct(Exprs values, const std::vector<std::string>& names);
ExprPtr GetField(const ExprPtr& value, size_t index);
ExprPtr MakeArray(Exprs elements, const Type& element_type);
ExprPtr MapKeys(const ExprPtr& map);
ExprPtr MapValues(const ExprPtr& map);
// An array of structs with the fields key and value.
ExprPtr MapEntries(const ExprPtr& map);
ExprPtr MakeMap(ExprPtr keys, ExprPtr values);
// The array of `transform` applied to each element.
ExprPtr Transform(const ExprPtr& array, const std::function<ExprPtr(const ExprPtr&)>& transform);
// What `use` makes of `value`, which is computed once however often `use` mentions it, if it is
// volatile or large.
ExprPtr Once(const ExprPtr& value, const std::function<ExprPtr(const ExprPtr&)>& use);
// The same for a value that is costly, however small.
ExprPtr Shared(const ExprPtr& value, const std::function<ExprPtr(const ExprPtr&)>& use);
// What the lambda (so far, element) -> ... makes of `start` and each element in turn.
ExprPtr Fold(const ExprPtr& array, const ExprPtr& start, const ExprPtr& lambda);
// The strings of an array that are not NULL, with a separator between them.
ExprPtr JoinStrings(ExprPtr array, ExprPtr separator);

// `value` with `change` applied to each of its fields, elements, keys and values, which it is given
// with their index in the type's fields. The result has the type `to`, whose extra struct fields
// `change` is asked for with a null child.
ExprPtr MapChildren(const ExprPtr& value, const Type& to,
                    const std::function<ExprPtr(const ExprPtr& child, size_t index)>& change);

// Fails for each row that evaluates it, with what `describe` makes of the arguments.
ExprPtr Fail(Type type, Exprs args, std::function<Error(const Row&)> describe);

// "$2, $3, $4" for first 2 and count 3.
std::string Placeholders(size_t first, size_t count, std::string_view separator = ", ");

}  // namespace silt
