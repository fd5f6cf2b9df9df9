#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "functions/kernel.h"

namespace silt {

std::string ToHex(std::string_view bytes, bool upper_case);
std::optional<std::string> FromHex(std::string_view digits);

// In lines of 76 characters, as Spark writes it.
std::string ToBase64(std::string_view bytes);
std::string FromBase64(std::string_view text);

// As HTML forms encode text: a space is a plus sign.
std::string UrlEncode(std::string_view text);
std::string UrlDecode(std::string_view text);

// Between UTF-8 and a character set such as ISO-8859-1 or UTF-16BE.
std::string Transcode(std::string_view bytes, const std::string& from, const std::string& to);

// The digits of an unsigned 64-bit number in another base. A negative target base gives a sign.
std::optional<std::string> ConvertBase(std::string_view digits, int64_t from, int64_t to);

// In hexadecimal. `algorithm` is OpenSSL's name for it.
std::string Digest(std::string_view bytes, const std::string& algorithm);

// Spark's Murmur3 (`wide` false) or xxHash64 of one value, continuing from `seed`.
int64_t HashValue(const ValueView& value, const Type& type, int64_t seed, bool wide);

}  // namespace silt
