#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analyze/cast.h"
#include "analyze/comparison.h"
#include "analyze/functions/groups.h"
#include "analyze/operators.h"
#include "functions/calendar.h"

namespace silt {
namespace {

using enum TypeKind;

constexpr int64_t kMaxBuiltElements = 100'000'000;

// The engine's position, from 1, for `index`, which counts from `first`. Only an index from 1 can
// count back from the end. Outside the array it is NULL if `lenient`.
ExprPtr ElementAt(const Call& call, int64_t first, bool lenient) {
  Kernel position{[first, lenient](const Row& row) -> Value {
    const int64_t index = row.Int(0);
    const int64_t size = row.Int(1);
    if (index == 0 && first == 1)
      throw Error("INVALID_INDEX_OF_ZERO", "element_at counts from 1, or from -1 at the end.");
    const int64_t offset = index < 0 && first == 1 ? size + index : index - first;
    if (offset >= 0 && offset < size) return offset + 1;
    if (lenient) return {};
    throw Error(first == 0 ? "INVALID_ARRAY_INDEX" : "INVALID_ARRAY_INDEX_IN_ELEMENT_AT",
                fmt::format("The index {} is outside an array of {} elements.", index, size),
                fmt::format("Use {} to get NULL instead.", first == 0 ? "get" : "try_element_at"));
  }};
  const ExprPtr size = Sql("len($0)", {call.args[0]}, kLong);
  return Sql(
      "list_extract($0, $1)",
      {call.args[0], CallKernel(call.function, std::move(position), {call.args[1], size}, kLong)},
      call.result);
}

void CheckBuiltSize(Int128 size) {
  if (size > kMaxBuiltElements)
    throw Error("COLLECTION_SIZE_LIMIT_EXCEEDED",
                fmt::format("An array can be built with at most {} elements.", kMaxBuiltElements));
}

void Sequence(const Row& row, std::vector<Value>& elements) {
  const int64_t start = row.Int(0);
  const int64_t stop = row.Int(1);
  const int64_t step = row.Int(2);
  if (start != stop && (step == 0 || (step > 0) != (stop > start)))
    throw InvalidArgument("The step of sequence does not lead from its start to its end.");
  const bool by_months = row.type(2).is(kYearMonthInterval);
  const bool by_days = row.type(2).is(kDayTimeInterval) && step % kMicrosPerDay == 0;
  const Int128 steps = start == stop
                           ? 0
                           : (Int128{stop} - start) / step / (by_months ? 28 * kMicrosPerDay : 1) +
                                 (by_months || by_days);
  CheckBuiltSize(steps);
  for (int64_t i = 0; i <= steps; ++i) {
    const Int128 value = by_months || by_days
                             ? row.zone().ToInstant(AddUnits(
                                   row.zone().ToLocal(start),
                                   by_months ? TimeUnit::kMonth : TimeUnit::kMicrosecond, i * step))
                             : start + Int128{i} * step;
    if (step > 0 ? value <= stop : value >= stop)
      elements.emplace_back(static_cast<int64_t>(value));
  }
}

ExprPtr BindSequence(Call& call) {
  const Type type = call.type(0);
  if (!type.is_integral() && !type.is_datetime())
    throw call.Mismatch("integers, dates or timestamps");
  const ExprPtr unit =
      type.is_integral() ? IntLiteral(1, type.kind()) : Literal(kMicrosPerDay, kDayTimeInterval);
  if (call.args.size() == 2)
    call.args.push_back(If(call.Invoke("<=", call.args), unit, call.Invoke("negative", {unit})));
  if (type.is_integral() ? !call.type(2).is_integral() : !call.type(2).is_interval())
    throw call.Mismatch("a step that suits its ends");
  if (type.is_integral()) call.args = Unify(call.args, "sequence", call.zone());
  // Dates are stepped through as midnights, in no zone.
  const Type stepped = type.is(kDate) ? kTimestampNtz : call.type(0);
  const ExprPtr values =
      CallKernel("sequence", {.array = Sequence},
                 {Cast(call.args[0], stepped), Cast(call.args[1], stepped), call.args[2]},
                 Type::Array(stepped), type.is(kTimestamp) ? call.zone() : TimeZone());
  return type.is(kDate) ? Cast(values, Type::Array(kDate)) : values;
}

ExprPtr BindSlice(Call& call) {
  const ExprPtr start = CallKernel(
      "slice", Scalar([](int64_t position, int64_t length, int64_t size) {
        if (position == 0)
          throw Error("INVALID_PARAMETER_VALUE.START",
                      "slice counts from 1, or from -1 at the end.");
        if (length < 0)
          throw Error("INVALID_PARAMETER_VALUE.LENGTH",
                      "The length of a slice cannot be negative.");
        return position > 0 ? position : (position < -size ? size + 1 : size + position + 1);
      }),
      {call.args[1], call.args[2], Sql("len($0)", {call.args[0]}, kLong)}, kLong);
  return Sql("list_slice($0, $1, $1 + $2 - 1)", {call.args[0], start, call.args[2]}, call.result);
}

ExprPtr BindRepeat(Call& call) {
  const ExprPtr count = CallKernel("array_repeat", Scalar([](int64_t times) {
                                     return CheckBuiltSize(times), std::max<int64_t>(times, 0);
                                   }),
                                   {call.args[1]}, kLong);
  return Sql("repeat([$0], $1)", {call.args[0], count}, call.result);
}

ExprPtr BindSort(Call& call) {
  RequireOrderable(call.type(0), call.function);
  if (call.function == "array_sort")
    return Sql("list_sort($0, 'ASC', 'NULLS LAST')", call.args, call.result);
  return Sql(call.Constant(1) == Value(true) ? "list_sort($0, 'ASC', 'NULLS FIRST')"
                                             : "list_sort($0, 'DESC', 'NULLS LAST')",
             {call.args[0]}, call.result);
}

ExprPtr BindZip(Call& call) {
  Schema fields;
  Exprs present;
  std::vector<std::string> elements;
  std::vector<std::string> lengths;
  for (size_t i = 0; i < call.args.size(); ++i) {
    const sql::Expr* syntax = call.syntax && call.syntax->args.size() == call.args.size()
                                  ? call.syntax->args[i].get()
                                  : nullptr;
    fields.push_back(
        {syntax && syntax->kind == sql::Expr::Kind::kName ? syntax->name.back() : std::to_string(i),
         call.type(i).element()});
    present.push_back(Not(IsNullTest(call.args[i])));
    elements.push_back(fmt::format("(${})[position + 1]", i));
    lengths.push_back(fmt::format("len(${})", i));
  }
  const std::string zip =
      fmt::format("list_transform(range(greatest({})), lambda position: row({}))",
                  fmt::join(lengths, ", "), fmt::join(elements, ", "));
  return Case(
      {And(std::move(present)), Sql(zip, call.args, Type::Array(Type::Struct(std::move(fields))))});
}

}  // namespace

std::vector<Function> ArrayFunctions() {
  return {
      {"array", "T... -> array<T>", EngineSql{"[$*]"}},
      {"[]", "array<T>, int -> T", +[](Call& call) { return ElementAt(call, 0, false); }},
      {"get", "array<T>, int -> T", +[](Call& call) { return ElementAt(call, 0, true); }},
      {"element_at try_element_at", "array<T>, int -> T",
       +[](Call& call) { return ElementAt(call, 1, call.function.starts_with("try_")); }},
      {"size cardinality array_size", "array -> int", EngineSql{"len($0)"}},
      {"array_contains", "array<T>, T -> boolean",
       EngineSql{"CASE WHEN list_contains($0, $1) THEN true WHEN list_count($0) = len($0) THEN "
                 "list_contains($0, $1) END"}},
      {"array_position", "array<T>, T -> bigint",
       EngineSql{"CASE WHEN $0 IS NOT NULL AND $1 IS NOT NULL THEN coalesce(list_position($0, $1), "
                 "0) END"}},
      {"arrays_overlap", "array<T>, array<T> -> boolean",
       Defined{"CASE WHEN a IS NULL OR b IS NULL THEN NULL WHEN size(b) = 0 THEN false ELSE "
               "exists(a, x -> array_contains(b, x)) END"}},
      {"_position", "array<T>, T -> int", EngineSql{"list_position($0, $1)"}},
      {"array_distinct", "array -> $0", Defined{"filter(a, (x, i) -> _position(a, x) = i + 1)"}},
      {"array_union", "array<T>, array<T> -> array<T>", Defined{"array_distinct(a || b)"}},
      {"array_intersect", "array<T>, array<T> -> array<T>",
       Defined{"if(b IS NULL, NULL, array_distinct(filter(a, x -> _position(b, x) IS NOT NULL)))"}},
      {"array_except", "array<T>, array<T> -> array<T>",
       Defined{"if(b IS NULL, NULL, array_distinct(filter(a, x -> _position(b, x) IS NULL)))"}},
      {"array_remove", "array<T>, T -> array<T>",
       Defined{"if(b IS NULL, NULL, filter(a, x -> NOT x <=> b))"}},
      {"array_compact", "array -> $0", Defined{"filter(a, x -> x IS NOT NULL)"}},
      {"array_append", "array<T>, T -> array<T>", Defined{"a || array(b)"}},
      {"array_prepend", "array<T>, T -> array<T>", Defined{"array(b) || a"}},
      {"array_repeat", "T, int -> array<T>", BindRepeat},
      {"array_min", "array<T> -> T", EngineSql{"list_aggregate($0, 'min')"}},
      {"array_max", "array<T> -> T", EngineSql{"list_aggregate($0, 'max')"}},
      {"array_join", "array<string>, string -> string",
       +[](Call& call) { return JoinStrings(call.args[0], call.args[1]); }},
      {"array_join", "array<string>, string, string -> string",
       Defined{"if(c IS NULL, NULL, array_join(transform(a, x -> coalesce(x, c)), b))"}},
      {"array_sort", "array -> $0", BindSort},
      {"sort_array", "array, boolean=true -> $0", BindSort},
      {"reverse", "array -> $0", EngineSql{"list_slice($0, len($0), 1, -1)"}},
      {"slice", "array, int, int -> $0", BindSlice},
      {"flatten", "array<array<T>> -> array<T>",
       EngineSql{"CASE WHEN list_count($0) = len($0) THEN flatten($0) END"}},
      {"arrays_zip", "array, array... -> ?", BindZip},
      {"sequence", "T, T -> array<T>", BindSequence},
      {"sequence", "T, T, any -> array<T>", BindSequence},
  };
}

}  // namespace silt
