#include "engine/json_source.h"

#include <fmt/format.h>
#include <simdjson.h>

#include "analyze/operators.h"
#include "analyze/variant.h"
#include "base/json_writer.h"
#include "base/name_index.h"
#include "base/text.h"
#include "engine/lowering.h"
#include "engine/sources.h"
#include "functions/json_text.h"
#include "text/field_parser.h"
#include "text/text_file.h"

namespace silt {
namespace {

using enum TypeKind;
using Files = std::shared_ptr<const std::vector<std::string>>;

// The first line that has `value` after the key, if there is one.
std::string Locate(const Files& files, const std::string& key, std::string_view value) {
  const std::string quoted = key.empty() ? "" : ToLower("\"" + key + "\"");
  value = Trim(value.substr(0, value.find('\n')));
  return FindLine(*files, [&](std::string_view line) {
    const size_t at = ToLower(line).find(quoted);
    return at != line.npos && line.find(value, at + quoted.size()) != line.npos;
  });
}

Error Malformed(const Files& files, const std::string& key, std::string_view json,
                std::string_view problem) {
  const std::string place = Locate(files, key, json);
  return Error("MALFORMED_RECORD_IN_PARSING",
               fmt::format("{} {}{}.", key.empty() ? "A record" : "A value of " + key, problem,
                           place.empty() ? "" : ", in " + place),
               "Correct it, or read it as a STRING.");
}

// What is nested or a VARIANT stays JSON, and a string loses its quotes.
Value PartFor(std::string_view json, const Type& type) {
  json = Trim(json);
  if (json == "null" && !type.is(kVariant)) return {};
  return type.is_nested() || type.is(kVariant) ? std::string(json) : JsonToValue(json, kString, {});
}

class ValueReader {
 public:
  ValueReader(Files files, OptionMap& options, Environment& environment)
      : files_(std::move(files)), spelling_(Spelling::From(options, environment.zone())) {}

  // An array of the text of each of `fields`, whatever the case of its key.
  ExprPtr Members(const ExprPtr& object, const Schema& fields, const std::string& name) const {
    const NameIndex positions(FieldNames(fields));
    return Parts(object, name, [=, files = files_](const Row& row, std::vector<Value>& out) {
      const auto members = JsonMembers(Trim(row.Text(0)));
      if (!members) throw Malformed(files, name, row.Text(0), "is not an object");
      const size_t first = out.size();
      out.resize(first + fields.size());
      for (const auto& [key, json] : *members) {
        const std::optional<size_t> position = positions.Find(key);
        if (!position) continue;
        Value& slot = out[first + *position];
        if (!IsNull(slot))
          throw Malformed(files, name, row.Text(0), fmt::format("has the key {} twice", key));
        slot = PartFor(json, fields[*position].type);
      }
    });
  }

  // The member at `index` as `field`, whose type may be only `inferred`.
  ExprPtr ReadMember(const ExprPtr& members, size_t index, const Field& field,
                     bool inferred) const {
    return Read(MemberAt(members, index), field, inferred);
  }

  static ExprPtr MemberAt(const ExprPtr& members, size_t index) {
    return Sql("$0[$1]", {members, IntLiteral(static_cast<int64_t>(index) + 1)}, kString);
  }

 private:
  using Texts = std::optional<std::vector<std::string>>;

  // Volatile, so that it is called once however many of its parts are used.
  ExprPtr Parts(const ExprPtr& json, const std::string& name, decltype(Kernel::array) split) const {
    const auto strictly = [name, split = std::move(split), files = files_](
                              const Row& row, std::vector<Value>& out) {
      try {
        split(row, out);
      } catch (const simdjson::simdjson_error&) {
        // DuckDB, which finds the records, lets that pass.
        throw Malformed(files, name, row.Text(0), "has a comma too many, or is otherwise not JSON");
      }
    };
    return CallKernel("json_parts", Kernel{.array = strictly}.Volatile(), {json},
                      Type::Array(kString));
  }

  ExprPtr Read(const ExprPtr& text, const Field& field, bool inferred) const {
    const Type& type = field.type;
    if (type.is(kStruct)) {
      return NullWhereNull(
          text, Once(Members(text, type.fields(), field.name), [&](const ExprPtr& members) {
            Exprs values;
            for (const Field& member : type.fields())
              values.push_back(ReadMember(members, values.size(), member, inferred));
            return MakeStruct(values, FieldNames(type.fields()));
          }));
    }
    const auto each = [&](const Type& part, Texts (*split)(std::string_view)) {
      return Transform(Split(text, field, part, split), [&](const ExprPtr& json) {
        return Read(json, {field.name, part}, inferred);
      });
    };
    if (type.is(kArray)) return each(type.element(), Elements);
    if (type.is(kMap)) return MakeMap(each(type.key(), Keys), each(type.value(), Values));
    if (type.is(kVariant)) {
      return ParseJson(
          text, "field",
          [name = field.name, files = files_](std::string_view json, const Error& error) {
            throw Malformed(files, name, json, error.message());
          });
    }
    if (!FieldParser::Parses(type))
      return Cast(text, type, {spelling_.zone, false, ToString({field.name})});
    Kernel parse{[parser = FieldParser(type, inferred, spelling_), name = field.name,
                  files = files_](const Row& row) {
      if (std::optional<Value> value = parser.Parse(row.Text(0))) return *std::move(value);
      throw parser.Refusal(row.Text(0), name, Locate(files, name, row.Text(0)));
    }};
    return CallKernel("field", std::move(parse), {text}, type);
  }

  static Texts Elements(std::string_view json) { return JsonElements(json); }
  static Texts Keys(std::string_view json) { return Side(json, /*keys=*/true); }
  static Texts Values(std::string_view json) { return Side(json, /*keys=*/false); }
  static Texts Side(std::string_view json, bool keys) {
    auto members = JsonMembers(json);
    if (!members) return std::nullopt;
    std::vector<std::string> texts;
    for (auto& [key, value] : *members) texts.push_back(keys ? JsonString(key) : std::move(value));
    return texts;
  }

  // The parts that `split` finds in an array or a map, each as text for a `type`.
  ExprPtr Split(const ExprPtr& json, const Field& field, const Type& type,
                Texts (*split)(std::string_view)) const {
    return Parts(json, field.name, [=, files = files_](const Row& row, std::vector<Value>& out) {
      const Texts texts = split(row.Text(0));
      if (!texts) throw Malformed(files, field.name, row.Text(0), "is no " + field.type.ToSql());
      for (const std::string& text : *texts) out.push_back(PartFor(text, type));
    });
  }

  const Files files_;
  const Spelling spelling_;
};

// Whether it may be DuckDB's name for another column's key in another case: ID_1 beside id.
bool MayBeRenamed(const Field& column, const Schema& columns) {
  const size_t mark = column.name.rfind('_');
  return mark != std::string::npos && ParseNumber<int>(column.name.substr(mark + 1)) &&
         FindField(columns, column.name.substr(0, mark));
}

Schema Infer(const std::string& files, const Relation& records, const ValueReader& reader,
             PlanRunner& runner) {
  // Every record is looked at, or a late key or a late fraction would be lost.
  const Schema found = runner.statement().Describe(
      fmt::format("SELECT * FROM read_json({}, union_by_name = true, sample_size = -1, "
                  "hive_partitioning = false, "
                  "map_inference_threshold = -1, field_appearance_threshold = 0, dateformat = "
                  "'iso', timestampformat = 'iso')",
                  files));
  Schema columns;
  std::ranges::copy_if(found, std::back_inserter(columns), [&](const Field& column) {
    const ExprPtr value =
        ValueReader::MemberAt(reader.Members(records.columns[0].expr, {column}, ""), 0);
    return !MayBeRenamed(column, found) ||
           runner.CountRows(Filter(records.plan, Not(IsNullTest(value)))) > 0;
  });
  return columns;
}

}  // namespace

Relation ReadJson(const std::vector<std::string>& files, OptionMap& options,
                  const WantedColumns& wanted, PlanRunner& runner, Environment& environment) {
  options.Take("multiLine");
  // DuckDB would read what it can of a damaged one.
  for (const std::string& file : files) CheckCompression(file);
  const ValueReader reader(std::make_shared<std::vector<std::string>>(files), options, environment);
  const std::string list = LowerFileList(files);
  Schema stored = {{"record", kString}};
  if (!wanted.from_folders.empty()) stored.push_back({kFileColumn, kString});
  Relation records = ScanOf(std::make_shared<SqlSource>(
      stored, fmt::format("(SELECT * REPLACE (CAST(json AS VARCHAR) AS json) "
                          "FROM read_json_objects({}, format = 'auto', {}))",
                          list, wanted.ReaderOptions())));
  const Schema schema =
      wanted.Resolve(wanted.exactly.empty() ? Infer(list, records, reader, runner) : Schema());
  const ExprPtr members =
      Extend(records.plan, {reader.Members(records.columns[0].expr, schema, "")})[0];
  std::vector<NamedExpr> columns;
  for (const Field& field : schema) {
    columns.push_back(
        {field.name, reader.ReadMember(members, columns.size(), field, !wanted.Names(field.name))});
  }
  if (!wanted.from_folders.empty()) columns.push_back(records.columns.back());
  return Select(records.plan, std::move(columns));
}

}  // namespace silt
