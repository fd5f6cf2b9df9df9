#include "analyze/variant.h"

#include <fmt/format.h>

#include "analyze/coercion.h"
#include "analyze/operators.h"
#include "base/text.h"
#include "functions/cast_value.h"
#include "functions/strings.h"
#include "functions/variant_json.h"

// Kernels take no structs, so they get a variant's metadata and value as two arguments.
namespace silt {
namespace {

using enum TypeKind;
using Text = std::string_view;

ExprPtr MakeVariant(const ExprPtr& metadata, const ExprPtr& value) {
  return Shared(value, [&](const ExprPtr& bytes) {
    return NullWhereNull(
        bytes, Sql("struct_pack(metadata := $0, value := $1)", {metadata, bytes}, kVariant));
  });
}

ExprPtr WithParts(const ExprPtr& variant,
                  const std::function<ExprPtr(const ExprPtr&, const ExprPtr&)>& use) {
  return Shared(variant, [&](const ExprPtr& whole) {
    return use(Sql("struct_extract($0, 'metadata')", {whole}, kBinary),
               Sql("struct_extract($0, 'value')", {whole}, kBinary));
  });
}

std::string Excerpt(Text text) {
  constexpr int64_t kCharacters = 80;
  const std::string start(Substring(text, 1, kCharacters, /*binary=*/false));
  return start.size() < text.size() ? start + "..." : start;
}

std::string JsonOf(const Row& row) {
  return VariantToJson(VariantKeys(row.Text(0)), row.Text(1), row.zone());
}

std::vector<PathStep> StepsOf(Text path) {
  const auto steps = ParsePath(path);
  if (steps &&
      std::ranges::all_of(*steps, [](const PathStep& step) { return step.name || step.index; }))
    return *steps;
  throw Error("INVALID_VARIANT_GET_PATH",
              fmt::format("{} is no path to one part of a VARIANT.", path),
              steps ? "In place of [*], cast the array to ARRAY<VARIANT>."
                    : "Write it as in $.a[0]['b c'].");
}

std::optional<Text> PartAt(Text metadata, Text value, std::span<const PathStep> path) {
  return FindInVariant(VariantKeys(metadata), value, path);
}

void Keys(const Row& row, std::vector<Value>& out) {
  const VariantKeys keys(row.Text(0));
  for (const VariantField& field :
       DecodeVariantObject(row.Text(1)).value_or(std::vector<VariantField>()))
    out.emplace_back(std::string(keys[field.key]));
}

// Of an object or an array.
void Children(const Row& row, std::vector<Value>& out) {
  for (const VariantField& field :
       DecodeVariantObject(row.Text(1)).value_or(std::vector<VariantField>()))
    out.emplace_back(std::string(field.value));
  for (const Text element : DecodeVariantArray(row.Text(1)).value_or(std::vector<Text>()))
    out.emplace_back(std::string(element));
}

// For a nested type, it gives TRUE if the value has that shape.
std::optional<Value> TryCast(const Row& row, const Type& to) {
  const std::optional<VariantScalar> scalar = DecodeVariantScalar(row.Text(1));
  if (scalar && scalar->type.is(kVoid)) return Value();
  if (!scalar) {
    if (to.is(kString)) return JsonOf(row);
    const bool fits =
        to.is_nested() && to.is(kArray) == DecodeVariantArray(row.Text(1)).has_value();
    return fits ? std::optional<Value>(true) : std::nullopt;
  }
  if (scalar->type == to) return CopyOf(scalar->value);
  if (!CanCast(scalar->type, to)) return std::nullopt;
  const std::optional<Value> cast = CastValue(scalar->value, scalar->type, to, row.zone());
  return cast && !IsNull(*cast) ? cast : std::nullopt;
}

ExprPtr CastParts(const ExprPtr& metadata, const ExprPtr& value, const Type& to,
                  const CastOptions& options) {
  if (to.is(kVariant)) return MakeVariant(metadata, value);
  const auto cast = [&](const ExprPtr& bytes, const Type& result) {
    Kernel kernel{[to, lenient = options.lenient](const Row& row) {
      std::optional<Value> found = TryCast(row, to);
      if (found || lenient) return std::move(found).value_or(Value());
      throw Error("INVALID_VARIANT_CAST",
                  fmt::format("The VARIANT value {} cannot be cast to {}.", Excerpt(JsonOf(row)),
                              to.ToSql()),
                  "Use try_variant_get or try_cast to get NULL instead.");
    }};
    return CallKernel(fmt::format("{}variant_as_{}", options.lenient ? "try_" : "", to.ToSql()),
                      std::move(kernel), {metadata, bytes}, result, options.zone);
  };
  if (!to.is_nested()) return cast(value, to);
  return Shared(value, [&](const ExprPtr& bytes) {
    const auto each = [&](const Type& type) {
      return Transform(
          CallKernel("variant_children", {.array = Children}, {metadata, bytes},
                     Type::Array(kBinary)),
          [&](const ExprPtr& child) { return CastParts(metadata, child, type, options); });
    };
    const auto build = [&] {
      if (to.is(kArray)) return each(to.element());
      if (to.is(kMap))
        return MakeMap(
            CallKernel("variant_keys", {.array = Keys}, {metadata, bytes}, Type::Array(kString)),
            each(to.value()));
      Exprs fields;
      for (const Field& field : to.fields()) {
        const ExprPtr child =
            CallKernel("variant_field", Scalar([](Text keys, Text object, Text name) {
                         return PartAt(keys, object, std::array{PathStep{name}});
                       }),
                       {metadata, bytes, TextLiteral(field.name)}, kBinary);
        fields.push_back(CastParts(metadata, child, field.type, options));
      }
      return MakeStruct(std::move(fields), FieldNames(to.fields()));
    };
    return Case({cast(bytes, kBoolean), build()});
  });
}

}  // namespace

ExprPtr ParseJson(const ExprPtr& text, bool lenient) {
  if (lenient) return ParseJson(text, "try_parse_json", [](std::string_view, const Error&) {});
  return ParseJson(text, "parse_json", [](std::string_view json, const Error& error) {
    throw Error(error.error_class(),
                fmt::format("{} {}.", QuoteString(Excerpt(json)), error.message()),
                "Use try_parse_json to get NULL instead.");
  });
}

ExprPtr ParseJson(const ExprPtr& text, const std::string& name, OnMalformedJson on_malformed) {
  Kernel parse{
      .array = [on_malformed = std::move(on_malformed)](const Row& row, std::vector<Value>& out) {
        try {
          EncodedVariant variant = JsonToVariant(row.Text(0));
          out.emplace_back(std::move(variant.metadata));
          out.emplace_back(std::move(variant.value));
        } catch (const Error& error) {
          on_malformed(row.Text(0), error);
        }
      }};
  return Shared(
      CallKernel(name, std::move(parse), {text}, Type::Array(kBinary)), [](const ExprPtr& parts) {
        return MakeVariant(Sql("$0[1]", {parts}, kBinary), Sql("$0[2]", {parts}, kBinary));
      });
}

ExprPtr JsonOfVariant(const ExprPtr& variant, const TimeZone& zone) {
  return WithParts(variant, [&](const ExprPtr& metadata, const ExprPtr& value) {
    return CallKernel("variant_json", {JsonOf}, {metadata, value}, kString, zone);
  });
}

ExprPtr IsVariantNull(const ExprPtr& variant) {
  return WithParts(variant, [](const ExprPtr& /*metadata*/, const ExprPtr& value) {
    return Coalesce({CallKernel("variant_null",
                                Scalar([](Text bytes) { return bytes.starts_with(kVariantNull); }),
                                {value}, kBoolean),
                     BoolLiteral(false)});
  });
}

ExprPtr VariantGet(const ExprPtr& variant, const ExprPtr& path, const Type& type,
                   const CastOptions& options) {
  const auto get = [&](const ExprPtr& steps) {
    return WithParts(variant, [&](const ExprPtr& metadata, const ExprPtr& value) {
      const Kernel find = Scalar(
          [](Text keys, Text bytes, Text text) { return PartAt(keys, bytes, StepsOf(text)); });
      return CastParts(
          metadata,
          steps ? CallKernel("variant_get", find, {metadata, value, steps}, kBinary) : value, type,
          options);
    });
  };
  return path ? Shared(path, get) : get(nullptr);
}

bool HasVariantParts(const Type& type) {
  const auto has = [&](std::string_view name) {
    const std::optional<size_t> field = FindField(type.fields(), name);
    return field && type.fields()[*field].type.is(kBinary);
  };
  return type.is(kStruct) && type.fields().size() == 2 && has("metadata") && has("value");
}

ExprPtr VariantOfParts(const ExprPtr& parts) {
  Kernel check{[](const Row& row) {
    JsonOf(row);
    return CopyOf(row[1]);
  }};
  return WithParts(parts, [&](const ExprPtr& metadata, const ExprPtr& value) {
    return MakeVariant(metadata, CallKernel("checked_variant", check, {metadata, value}, kBinary));
  });
}

ExprPtr CastToVariant(const ExprPtr& value) {
  Kernel encode{[](const Row& row) -> Value { return EncodeVariantScalar(row[0], row.type(0)); }};
  return MakeVariant(Literal(VariantKeys::Encode({}), kBinary),
                     CallKernel("to_variant", std::move(encode), {value}, kBinary));
}

}  // namespace silt
