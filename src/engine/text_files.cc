#include "engine/text_files.h"

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>
#include <fmt/format.h>

#include <cmath>

#include "analyze/cast.h"
#include "analyze/functions/function.h"
#include "analyze/operators.h"
#include "base/arrow_status.h"
#include "base/text.h"
#include "functions/cast_value.h"
#include "schema/value_text.h"
#include "storage/uri.h"

namespace silt {
namespace {

using enum TypeKind;

constexpr int64_t kPieceBytes = 1 << 16;

bool IsCompressed(const std::string& file) {
  return file.ends_with(".gz") || file.ends_with(".zst");
}

// NULL also for what a cast would take: 2f, 1.5d, and digits that overflow to infinity.
Value ParseFloatingField(const Row& row) {
  const std::string_view text = Trim(row.Text(0));
  std::optional<Value> value = ParseValue(text, row.result_type());
  if (!value) return {};
  const bool ends_as_number = IsDigit(text.back()) || text.back() == '.';
  const bool is_word = !ends_as_number && std::ranges::none_of(text, IsDigit);
  return is_word || (ends_as_number && std::isfinite(std::get<double>(*value))) ? *std::move(value)
                                                                                : Value();
}

// False where a cast would drop a time, a leading zero or the last digits of a whole number, or
// would take a code such as NO for a truth value.
bool KeepsAllOf(std::string_view text, const Type& type) {
  if (type.is(kBoolean)) return ParseBoolean(text).has_value();
  if (type.is(kDate)) return text.find(':') == text.npos;
  text.remove_prefix(text.starts_with('-'));
  if (text.size() > 1 && text[0] == '0' && IsDigit(text[1])) return false;
  if (!type.is(kDouble) || text.size() <= kDigitsInDouble || !std::ranges::all_of(text, IsDigit))
    return true;
  return fmt::format("{:.0f}", ParseNumber<double>(text).value_or(0)) == text;
}

std::string HintFor(const Type& type) {
  if (type.is_floating() || type.is(kDecimal))
    return "Correct it, read the column as a STRING, or give nullValue or decimalSeparator.";
  if (!type.is_datetime())
    return "Correct it, read the column as a STRING, or name the text for NULL with nullValue.";
  return fmt::format(
      "Silt does not guess the order of day and month. Give it, as in {}.",
      type.is(kDate) ? "dateFormat => 'dd/MM/yyyy'" : "timestampFormat => 'dd/MM/yyyy HH:mm'");
}

}  // namespace

void ReadText(const std::string& file, const std::function<bool(std::string_view)>& consume) {
  const StoredFile place = FileAt(file);
  const auto stored = place.store->Open(place.key);
  std::shared_ptr<arrow::io::InputStream> stream =
      Unwrap(arrow::io::RandomAccessFile::GetStream(stored, 0, Unwrap(stored->GetSize())));
  std::unique_ptr<arrow::util::Codec> codec;
  if (IsCompressed(file)) {
    codec = Unwrap(arrow::util::Codec::Create(file.ends_with(".gz") ? arrow::Compression::GZIP
                                                                    : arrow::Compression::ZSTD));
    stream = Unwrap(arrow::io::CompressedInputStream::Make(codec.get(), stream));
  }
  for (bool more = true; more;) {
    const arrow::Result<std::shared_ptr<arrow::Buffer>> piece = stream->Read(kPieceBytes);
    if (!piece.ok() && codec)
      throw Error("FAILED_READ_FILE",
                  fmt::format("{} cannot be decompressed: {}", file, piece.status().message()));
    more = Unwrap(piece)->size() > 0 && consume(std::string_view(**piece));
  }
}

void CheckCompression(const std::string& file) {
  if (IsCompressed(file)) ReadText(file, [](std::string_view /*piece*/) { return true; });
}

std::string FindLine(std::span<const std::string> files,
                     const std::function<bool(std::string_view, int64_t)>& matches) {
  for (const std::string& file : files) {
    std::string line;
    int64_t number = 1;
    bool found = false;
    ReadText(file, [&](std::string_view piece) {
      for (size_t end = piece.find('\n'); end != piece.npos; end = piece.find('\n')) {
        found = matches(line.append(piece.substr(0, end)), number);
        if (found) return false;
        line.clear();
        ++number;
        piece.remove_prefix(end + 1);
      }
      line += piece;
      return true;
    });
    if (found || matches(line, number)) return fmt::format("{}, line {}", file, number);
  }
  return {};
}

TextFieldParser::TextFieldParser(OptionMap& options, Environment& environment)
    : scope_{environment},
      date_format_(options.Take("dateFormat")),
      timestamp_format_(options.Take("timestampFormat")) {}

ExprPtr TextFieldParser::Parse(const ExprPtr& text, const Field& field, Locate locate,
                               const Spelling& spelling) const {
  const Type& type = field.type;
  const TimeZone& zone = scope_.environment.zone();
  if (!text->type.is(kString) || type.is(kString) || type.is(kBinary) || type.is_nested())
    return Cast(text, type, {zone, false, ToString({field.name})});

  const auto try_cast = [&](const ExprPtr& value) {
    if (type.is_floating()) return CallKernel("floating", {ParseFloatingField}, {value}, type);
    return Cast(value, type, {zone, true});
  };
  const std::optional<std::string>& pattern = type.is(kDate) ? date_format_ : timestamp_format_;
  const auto replaced = [&](const char* pattern, const char* replacement) {
    return Sql("regexp_replace($*)", {text, TextLiteral(pattern), TextLiteral(replacement)},
               kString);
  };
  Exprs attempts = {try_cast(text)};
  if (type.is_datetime() && pattern) {
    attempts = {try_cast(CallFunction("try_to_timestamp", {text, TextLiteral(*pattern)}, scope_))};
  } else if (type.is_datetime()) {
    // A cast would take a spreadsheet's day number, such as 45322, for a year. A date that starts
    // with its year has only one reading, whatever follows that.
    attempts = {Case({Sql("contains($0, '-')", {text}, kBoolean), attempts[0]}),
                Case({Sql(R"(regexp_matches($0, '^\d{4}[/.]\d\d?[/.]'))", {text}, kBoolean),
                      try_cast(replaced(R"(^(\d+)[/.](\d+)[/.])", R"(\1-\2-)"))})};
  } else if (type.is_integral()) {
    // pandas writes whole numbers so in a column with gaps. 1.000 could be a thousand.
    attempts.push_back(try_cast(replaced(R"(\.00?$)", "")));
  } else if (type.is_numeric() && !spelling.decimal_separator.empty() &&
             spelling.decimal_separator != ".") {
    // They swap, so that a point is refused: it may mark thousands.
    attempts = {try_cast(
        Sql("translate($*)",
            {text, TextLiteral(spelling.decimal_separator + "."), TextLiteral(".,")}, kString))};
  }
  if (spelling.inferred && !type.is_timestamp()) {
    Kernel keeps{[type](const Row& row) -> Value { return KeepsAllOf(Trim(row.Text(0)), type); }};
    attempts = {
        Case({CallKernel("keeps", std::move(keeps), {text}, kBoolean), Coalesce(attempts)})};
  }
  Kernel refuse{[name = ToString({field.name}), inferred = spelling.inferred,
                 locate = std::move(locate)](const Row& row) -> Value {
    if (Trim(row.Text(0)).empty()) return {};
    const Error error = CastError(row[0], kString, row.result_type(), row.zone(), name);
    const std::string place = locate(row.Text(0));
    throw Error(error.error_class(),
                error.message() + (place.empty() ? "" : " It is in " + place + "."),
                HintFor(row.result_type()) +
                    (inferred ? " Its type was inferred, and schemaHints can give another." : ""));
  }};
  attempts.push_back(CallKernel("refuse", std::move(refuse), {text}, type, zone));
  return Coalesce(std::move(attempts));
}

}  // namespace silt
