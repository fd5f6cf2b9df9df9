#include "functions/encodings.h"

#include <arrow/util/base64.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <unicode/ucnv.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <cmath>

#include "base/text.h"

namespace silt {
namespace {

// Spark mixes each trailing byte, sign-extended, as a whole block. No library's Murmur3 does that.
int32_t SparkMurmur3(std::string_view bytes, uint32_t hash) {
  for (size_t at = 0; at < bytes.size();) {
    uint32_t block = static_cast<int8_t>(bytes[at]);
    const bool whole = at + 4 <= bytes.size();
    if (whole) std::memcpy(&block, &bytes[at], 4);
    at += whole ? 4 : 1;
    hash = std::rotl(hash ^ std::rotl(block * 0xCC9E2D51, 15) * 0x1B873593, 13) * 5 + 0xE6546B64;
  }
  hash ^= bytes.size();
  hash = (hash ^ hash >> 16) * 0x85EBCA6B;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35;
  return static_cast<int32_t>(hash ^ hash >> 16);
}

template <typename Number>
std::string BytesOf(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

// Java's BigInteger.toByteArray: big-endian, and as short as the sign allows.
std::string ShortestBytes(Int128 number) {
  std::string bytes(1, static_cast<char>(number));
  for (; number >= 128 || number < -128; bytes.insert(0, 1, static_cast<char>(number)))
    number >>= 8;
  return bytes;
}

std::string HashedBytes(const ValueView& value, const Type& type) {
  using enum TypeKind;
  if (const auto* flag = std::get_if<bool>(&value)) return BytesOf(int32_t{*flag});
  if (const auto* unscaled = std::get_if<Int128>(&value))
    return type.precision() <= kDigitsInLong ? BytesOf(static_cast<int64_t>(*unscaled))
                                             : ShortestBytes(*unscaled);
  if (const auto* number = std::get_if<double>(&value)) {
    const double normal = std::isnan(*number) ? NAN : *number + 0.0;
    return type.is(kFloat) ? BytesOf(static_cast<float>(normal)) : BytesOf(normal);
  }
  const bool is_long = type.is(kLong) || type.is_timestamp() || type.is(kDayTimeInterval);
  return is_long ? BytesOf(std::get<int64_t>(value))
                 : BytesOf(static_cast<int32_t>(std::get<int64_t>(value)));
}

using Converter = std::unique_ptr<UConverter, decltype(&ucnv_close)>;

Converter OpenConverter(const std::string& charset) {
  UErrorCode status = U_ZERO_ERROR;
  // Java's UTF-16 is big-endian with a byte-order mark, which is ICU's version 2.
  Converter converter(
      ucnv_open(EqualsIgnoreCase(charset, "UTF-16") ? "UTF-16,version=2" : charset.c_str(),
                &status),
      ucnv_close);
  if (U_FAILURE(status) || charset.empty())
    throw Error("INVALID_PARAMETER_VALUE.CHARSET",
                fmt::format("There is no character set {}.", charset));
  ucnv_setToUCallBack(converter.get(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  ucnv_setFromUCallBack(converter.get(), UCNV_FROM_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &status);
  return converter;
}

}  // namespace

std::string ToHex(std::string_view bytes, bool upper_case) {
  const char* digits = upper_case ? "0123456789ABCDEF" : "0123456789abcdef";
  std::string hex;
  for (const unsigned char byte : bytes) hex.append({digits[byte >> 4], digits[byte & 15]});
  return hex;
}

std::optional<std::string> FromHex(std::string_view digits) {
  std::string bytes;
  for (size_t length = 2 - digits.size() % 2; !digits.empty(); length = 2) {
    const std::optional<uint8_t> byte = ParseNumber<uint8_t>(digits.substr(0, length), 16);
    if (!byte) return std::nullopt;
    bytes += static_cast<char>(*byte);
    digits.remove_prefix(length);
  }
  return bytes;
}

std::string ToBase64(std::string_view bytes) {
  constexpr size_t kBytesPerLine = 57;
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += kBytesPerLine)
    text += (at > 0 ? "\r\n" : "") + arrow::util::base64_encode(bytes.substr(at, kBytesPerLine));
  return text;
}

std::string FromBase64(std::string_view text) {
  std::string digits(text.substr(0, text.find('=')));
  std::erase_if(digits, [](unsigned char c) { return !std::isalnum(c) && c != '+' && c != '/'; });
  if (digits.size() % 4 == 1)
    throw Error("CONVERSION_INVALID_INPUT", fmt::format("{} is not Base64.", QuoteString(text)));
  const size_t size = digits.size() * 3 / 4;
  digits.append(-digits.size() % 4, 'A');
  std::string bytes(digits.size(), '\0');
  EVP_DecodeBlock(reinterpret_cast<uint8_t*>(bytes.data()),
                  reinterpret_cast<const uint8_t*>(digits.data()), static_cast<int>(digits.size()));
  bytes.resize(size);
  return bytes;
}

std::string UrlEncode(std::string_view text) {
  return ReplaceAll(PercentEncode(text,
                                  [](unsigned char c) {
                                    return std::isalnum(c) || (c != 0 && std::strchr(".-*_ ", c));
                                  }),
                    " ", "+");
}

std::string UrlDecode(std::string_view text) {
  std::string decoded;
  bool valid = true;
  for (size_t at = 0; valid && at < text.size(); at += text[at] == '%' ? 3 : 1) {
    const std::optional<std::string> byte = text[at] == '%'
                                                ? FromHex(text.substr(at + 1, 2))
                                                : std::string(1, text[at] == '+' ? ' ' : text[at]);
    valid = byte && (text[at] != '%' || at + 2 < text.size());
    decoded += byte.value_or("");
  }
  if (valid && IsValidUtf8(decoded)) return decoded;
  throw Error("CANNOT_DECODE_URL", fmt::format("{} is not URL-encoded text.", QuoteString(text)));
}

std::string Transcode(std::string_view bytes, const std::string& from, const std::string& to) {
  std::string converted(4 * bytes.size() + 4, '\0');
  char* target = converted.data();
  const char* source = bytes.empty() ? "" : bytes.data();
  UErrorCode status = U_ZERO_ERROR;
  ucnv_convertEx(OpenConverter(to).get(), OpenConverter(from).get(), &target,
                 target + converted.size(), &source, source + bytes.size(), nullptr, nullptr,
                 nullptr, nullptr, true, true, &status);
  if (U_FAILURE(status))
    throw Error("MALFORMED_CHARACTER_CODING",
                fmt::format("A value cannot be converted from {} to {}.", from, to));
  converted.resize(target - converted.data());
  return converted;
}

std::optional<std::string> ConvertBase(std::string_view digits, int64_t from, int64_t to) {
  digits = Trim(digits);
  if (from < 2 || from > 36 || std::abs(to) < 2 || std::abs(to) > 36 || digits.empty())
    return std::nullopt;
  bool negative = digits[0] == '-';
  uint64_t number = 0;
  if (std::from_chars(digits.begin() + negative, digits.end(), number, static_cast<int>(from)).ec ==
      std::errc::result_out_of_range) {
    throw Error("ARITHMETIC_OVERFLOW", fmt::format("{} does not fit in 64 bits.", digits));
  }
  const bool high_bit = static_cast<int64_t>(number) < 0;
  if (negative && to > 0) number = high_bit ? UINT64_MAX : -number;
  if (high_bit && to < 0) std::tie(number, negative) = std::pair(-number, true);
  char buffer[64];
  return (negative && to < 0 ? "-" : "") +
         ToUpper(
             {buffer,
              std::to_chars(buffer, std::end(buffer), number, static_cast<int>(std::abs(to))).ptr});
}

std::string Digest(std::string_view bytes, const std::string& algorithm) {
  // Fetching an algorithm costs far more than hashing a short value.
  thread_local std::map<std::string, std::unique_ptr<EVP_MD, void (*)(EVP_MD*)>> fetched;
  auto found = fetched.find(algorithm);
  if (found == fetched.end())
    found =
        fetched
            .try_emplace(algorithm, EVP_MD_fetch(nullptr, algorithm.c_str(), nullptr), EVP_MD_free)
            .first;
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (!found->second ||
      EVP_Digest(bytes.data(), bytes.size(), digest, &size, found->second.get(), nullptr) != 1) {
    throw Error("UNSUPPORTED_FEATURE",
                fmt::format("This system's OpenSSL does not offer {}.", algorithm));
  }
  return ToHex({reinterpret_cast<const char*>(digest), size}, false);
}

int64_t HashValue(const ValueView& value, const Type& type, int64_t seed, bool wide) {
  if (value.index() == 0) return seed;
  const auto* text = std::get_if<std::string_view>(&value);
  const std::string fixed = text ? "" : HashedBytes(value, type);
  const std::string_view bytes = text ? *text : fixed;
  return wide ? static_cast<int64_t>(XXH64(bytes.data(), bytes.size(), seed))
              : SparkMurmur3(bytes, static_cast<uint32_t>(seed));
}

}  // namespace silt
