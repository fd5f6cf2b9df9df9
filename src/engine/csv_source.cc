#include "engine/csv_source.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <mutex>

#include "analyze/cast.h"
#include "base/name_index.h"
#include "base/text.h"
#include "engine/sources.h"
#include "text/csv_header.h"
#include "text/csv_table.h"
#include "text/type_guess.h"

namespace silt {
namespace {

using enum TypeKind;

// Types are inferred from this many rows, and from the start of each later file.
constexpr size_t kSampledRows = 20'480;

class CsvSource final : public EngineSource {
 public:
  CsvSource(Schema schema, std::shared_ptr<const CsvTable> table)
      : EngineSource(std::move(schema)), table_(std::move(table)) {}

  std::string Attach(EngineStatement& statement) const override { return statement.AddCsv(table_); }
  std::string Describe() const override { return "files"; }

 private:
  std::shared_ptr<const CsvTable> table_;
};

// Nothing for an option that is given as empty.
std::optional<char> TakeCharacter(OptionMap& options, const std::string& name,
                                  std::optional<char> otherwise) {
  const std::optional<std::string> text = options.Take(name);
  if (!text) return otherwise;
  if (text->size() > 1 || text->find_first_of("\r\n") != text->npos)
    throw Error("INVALID_OPTIONS", fmt::format("{} must be one ASCII character.", name));
  return text->empty() ? std::nullopt : std::optional(text->front());
}

Encoding EncodingNamed(const std::string& name) {
  if (IndexIgnoreCase(Split("UTF-8 UTF8", ' '), name)) return Encoding::kUtf8;
  if (IndexIgnoreCase(Split("ISO-8859-1 latin1 latin-1", ' '), name)) return Encoding::kLatin1;
  throw Error("INVALID_OPTIONS", fmt::format("Silt cannot read the encoding {}.", name),
              "It reads UTF-8 and ISO-8859-1.");
}

class CsvBinder {
 public:
  CsvBinder(OptionMap& options, const TimeZone& zone, ThreadPool& pool)
      : pool_(pool),
        spelling_(Spelling::From(options, zone)),
        hints_{options.Take("sep"), options.TakeInt("skipRows")},
        decimal_separator_(TakeCharacter(options, "decimalSeparator", std::nullopt)),
        merges_(options.TakeBool("mergeSchema").value_or(false)),
        infers_(options.TakeBool("inferColumnTypes")
                    .value_or(options.TakeBool("inferSchema").value_or(true))),
        prototype_{.encoding = EncodingNamed(options.Take("encoding").value_or("UTF-8")),
                   .dialect = {.quote = TakeCharacter(options, "quote", '"'),
                               .escape = TakeCharacter(options, "escape", std::nullopt),
                               .comment = TakeCharacter(options, "comment", std::nullopt)},
                   .has_header = options.TakeBool("header").value_or(true),
                   .null_text = options.Take("nullValue").value_or("")} {
    options.Take("multiLine");
    if (auto delimiter = options.Take("delimiter")) hints_.separator = std::move(delimiter);
    if (hints_.separator == "\\t") hints_.separator = "\t";
    if (hints_.separator == "" || hints_.skipped_lines.value_or(0) < 0)
      throw Error("INVALID_OPTIONS", "sep cannot be empty, nor skipRows negative.");
    const CsvDialect& dialect = prototype_.dialect;
    const std::string marks = {'\r', '\n', dialect.quote.value_or('\n'),
                               dialect.escape.value_or('\n'), dialect.comment.value_or('\n')};
    if (hints_.separator.value_or("").find_first_of(marks) != std::string::npos)
      throw Error("INVALID_OPTIONS", "sep cannot have a line break, the quote, escape or comment.");
    if (decimal_separator_.value_or('.') != '.' && decimal_separator_ != ',')
      throw Error("INVALID_OPTIONS", "decimalSeparator must be a point or a comma.");
  }

  Relation Bind(const std::vector<std::string>& files, const WantedColumns& wanted) {
    ReadHeaders(files);
    if (table_.files.empty())
      throw Error(
          "UNABLE_TO_INFER_SCHEMA",
          fmt::format("{} is empty{}.", files[0], hints_.skipped_lines ? " below skipRows" : ""));
    ChooseSpellings();
    const Schema schema = wanted.Resolve(wanted.exactly.empty() ? ColumnsOfAll(wanted) : Schema());
    for (size_t i = 0; i < table_.files.size(); ++i) {
      if (!wanted.exactly.empty()) MatchColumns(table_.files[i], outlines_[i], wanted);
      const NameIndex names(table_.files[i].names);
      for (const Field& field : schema)
        table_.layouts[i].positions.push_back(names.Find(field.name));
    }
    return Scan(schema, wanted);
  }

 private:
  void ReadHeaders(const std::vector<std::string>& locations) {
    std::vector<CsvFile> files(locations.size(), prototype_);
    std::vector<std::optional<CsvOutline>> outlines(files.size());
    pool_.ParallelFor(files.size(), [&](size_t i) {
      files[i].location = locations[i];
      outlines[i] = ReadCsvHeader(files[i], hints_);
    });
    for (size_t i = 0; i < files.size(); ++i) {
      if (!outlines[i]) continue;
      table_.files.push_back(std::move(files[i]));
      outlines_.push_back(*std::move(outlines[i]));
    }
  }

  // A file that does not show its own decimal mark has that of the others.
  void ChooseSpellings() {
    const bool any_commas = std::ranges::any_of(outlines_, &CsvOutline::has_decimal_commas);
    for (const CsvOutline& outline : outlines_) {
      const bool commas = any_commas && outline.separator == ";" && !outline.has_decimal_points;
      table_.layouts.push_back({spelling_});
      table_.layouts.back().spelling.decimal_separator =
          decimal_separator_.value_or(commas ? ',' : '.');
    }
  }

  Schema ColumnsOfAll(const WantedColumns& wanted) const {
    Schema all;
    NameIndex names;
    for (const CsvFile& file : table_.files) {
      for (const std::string& name : file.names) {
        if (names.Find(name)) continue;
        names.Append(name);
        all.push_back({name, kString});
      }
    }
    for (const CsvFile& file : table_.files) {
      if (merges_ || file.names.size() == all.size()) continue;
      throw Error(
          "MALFORMED_RECORD_IN_PARSING",
          fmt::format("The header of {} lacks some of the other files' columns, which are {}.",
                      file.location, fmt::join(FieldNames(all), ", ")),
          "Set the option mergeSchema to read what a file lacks as NULL.");
    }
    const auto is_given = [&](const Field& field) { return wanted.Names(field.name); };
    if (infers_ && !std::ranges::all_of(all, is_given)) InferTypes(names, all);
    return all;
  }

  void InferTypes(const NameIndex& names, Schema& schema) const {
    std::vector<TypeGuess> guesses(schema.size());
    std::mutex mutex;
    const auto sample = [&](size_t index, size_t least_rows) {
      const CsvFile& file = table_.files[index];
      const CsvSample found = SampleCsv(file, table_.layouts[index].spelling, least_rows, pool_);
      const std::lock_guard lock(mutex);
      for (size_t i = 0; i < file.names.size(); ++i)
        guesses[*names.Find(file.names[i])].Merge(found.columns[i]);
      return found.rows;
    };
    size_t next = 0;
    for (size_t rows = 0; rows < kSampledRows && next < table_.files.size();)
      rows += sample(next++, kSampledRows - rows);
    pool_.ParallelFor(table_.files.size() - next, [&](size_t i) { sample(next + i, 0); });
    for (size_t i = 0; i < schema.size(); ++i) schema[i].type = guesses[i].type();
  }

  static void MatchColumns(CsvFile& file, const CsvOutline& outline, const WantedColumns& wanted) {
    std::vector<std::string> stored = FieldNames(wanted.exactly);
    std::erase_if(stored, [&](const std::string& name) {
      return IndexIgnoreCase(wanted.from_folders, name).has_value();
    });
    const NameIndex in_file(file.names);
    const auto is_in_file = [&](const std::string& name) { return in_file.Find(name).has_value(); };
    if (file.has_header && std::ranges::all_of(stored, is_in_file)) return;
    if (outline.header_has_number) {
      throw Error(
          "MALFORMED_RECORD_IN_PARSING",
          fmt::format("The first line of {} does not name the columns, and has a number in it.",
                      file.location),
          "If it is a row, set header to false. If not, also set skipRows to 1.");
    }
    NameByPosition(file, file.names.size() == stored.size() ? stored : FieldNames(wanted.exactly));
  }

  static void NameByPosition(CsvFile& file, const std::vector<std::string>& names) {
    const NameIndex wanted(names);
    for (size_t i = 0; i < names.size(); ++i) {
      if (wanted.Find(names[i]) != i)
        throw Error("COLUMN_ALREADY_EXISTS", fmt::format("The schema has {} twice.", names[i]),
                    "Give each column a name of its own, in any case.");
    }
    for (size_t i = 0; i < file.names.size(); ++i) {
      if (file.names.size() == names.size() && wanted.Find(file.names[i]).value_or(i) == i)
        continue;
      throw Error("MALFORMED_RECORD_IN_PARSING",
                  fmt::format("{} has the columns {}, which do not match the schema's {}.",
                              file.location, fmt::join(file.names, ", "), fmt::join(names, ", ")),
                  "Name the file's own columns, or give one for each of them, in order.");
    }
    file.names = names;
  }

  Relation Scan(const Schema& schema, const WantedColumns& wanted) {
    for (const Field& field : schema) {
      table_.schema.push_back({field.name, FieldParser::Parses(field.type) ? field.type : kString});
      table_.inferred.push_back(!wanted.Names(field.name));
    }
    table_.with_file = !wanted.from_folders.empty();
    const auto table = std::make_shared<const CsvTable>(std::move(table_));
    Schema scanned = table->schema;
    if (table->with_file) scanned.push_back({kFileColumn, kString});
    Relation rows = ScanOf(std::make_shared<CsvSource>(std::move(scanned), table));
    for (size_t i = 0; i < schema.size(); ++i) {
      const auto has_it = [&](const CsvTable::Layout& file) {
        return file.positions[i].has_value();
      };
      ExprPtr& value = rows.columns[i].expr;
      value = std::ranges::any_of(table->layouts, has_it)
                  ? Cast(value, schema[i].type, {spelling_.zone, false, ToString({schema[i].name})})
                  : NullOf(schema[i].type);
    }
    return Select(rows.plan, std::move(rows.columns));
  }

  ThreadPool& pool_;
  const Spelling spelling_;
  CsvHints hints_;
  const std::optional<char> decimal_separator_;
  const bool merges_;
  const bool infers_;
  // What the options say of every file.
  const CsvFile prototype_;
  CsvTable table_;
  std::vector<CsvOutline> outlines_;
};

}  // namespace

Relation ReadCsv(const std::vector<std::string>& files, OptionMap& options,
                 const WantedColumns& wanted, const TimeZone& zone, ThreadPool& pool) {
  return CsvBinder(options, zone, pool).Bind(files, wanted);
}

}  // namespace silt
