#include "base/text.h"

#include <arrow/util/utf8.h>
#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>

namespace silt {
namespace {

bool IsAscii(char c) { return (c & 0x80) == 0; }
char AsciiLower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
char AsciiUpper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c; }

std::string MapCase(std::string_view text, char (*ascii)(char), int32_t (*unicode)(int32_t)) {
  std::string mapped;
  mapped.reserve(text.size());
  for (size_t i = 0; i < text.size();) {
    int32_t code_point = 0;
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data() + i);
    const ssize_t length =
        IsAscii(text[i]) ? 0 : utf8proc_iterate(bytes, std::ssize(text) - i, &code_point);
    if (length <= 0) {
      mapped += ascii(text[i++]);
    } else {
      AppendUtf8(unicode(code_point), mapped);
      i += length;
    }
  }
  return mapped;
}

}  // namespace

std::string ToLower(std::string_view text) { return MapCase(text, AsciiLower, utf8proc_tolower); }
std::string ToUpper(std::string_view text) { return MapCase(text, AsciiUpper, utf8proc_toupper); }

bool EqualsIgnoreCase(std::string_view a, std::string_view b) {
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (!IsAscii(a[i]) || !IsAscii(b[i])) return ToLower(a) == ToLower(b);
    if (AsciiLower(a[i]) != AsciiLower(b[i])) return false;
  }
  return a.size() == b.size();
}

std::optional<size_t> IndexIgnoreCase(std::span<const std::string> names, std::string_view name) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (EqualsIgnoreCase(names[i], name)) return i;
  }
  return std::nullopt;
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t end = text.find(separator); end != text.npos; end = text.find(separator)) {
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.emplace_back(text);
  return parts;
}

std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (size_t at = text.find(from); at != text.npos; at = text.find(from)) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

bool IsValidUtf8(std::string_view text) {
  arrow::util::InitializeUTF8();
  return arrow::util::ValidateUTF8(text);
}

size_t CountCharacters(std::string_view utf8) {
  return utf8.size() - std::ranges::count_if(utf8, IsUtf8Continuation);
}

void AppendUtf8(char32_t code_point, std::string& out) {
  uint8_t bytes[4];
  out.append(bytes, bytes + utf8proc_encode_char(static_cast<int32_t>(code_point), bytes));
}

std::optional<bool> ParseBoolean(std::string_view text) {
  if (EqualsIgnoreCase(text, "true")) return true;
  if (EqualsIgnoreCase(text, "false")) return false;
  return std::nullopt;
}

std::string PercentEncode(std::string_view text, bool (*keep)(unsigned char)) {
  std::string encoded;
  for (const unsigned char byte : text) {
    if (keep(byte)) {
      encoded += static_cast<char>(byte);
    } else {
      encoded += fmt::format("%{:02X}", byte);
    }
  }
  return encoded;
}

std::string QuoteIdentifier(std::string_view name) {
  return "`" + ReplaceAll(name, "`", "``") + "`";
}

std::string QuoteIdentifierIfNeeded(std::string_view name) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
  const bool bare = !name.empty() && !IsDigit(name[0]) && std::ranges::all_of(name, plain);
  return bare ? std::string(name) : QuoteIdentifier(name);
}

std::string QuoteString(std::string_view text) {
  return "'" + ReplaceAll(ReplaceAll(text, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string DidYouMean(std::string_view name, std::span<const std::string> candidates,
                       std::string_view otherwise) {
  constexpr size_t kLongestCompared = 200;
  const std::string wanted = ToLower(name.substr(0, kLongestCompared));
  const std::string* nearest = nullptr;
  size_t nearest_distance = wanted.size() / 3 + 2;
  for (const std::string& candidate : candidates) {
    const size_t distance = EditDistance(wanted, ToLower(candidate.substr(0, kLongestCompared)));
    if (distance < nearest_distance) {
      nearest = &candidate;
      nearest_distance = distance;
    }
  }
  return nearest ? fmt::format("Did you mean {}?", *nearest) : std::string(otherwise);
}

}  // namespace silt
