#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "functions/json_text.h"
#include "functions/variant_encoding.h"

// A VARIANT as the JSON value that it stands for.
namespace silt {

struct EncodedVariant {
  std::string metadata;
  std::string value;
};

// Throws MALFORMED_RECORD_IN_PARSING, with a message that lacks its subject: the text.
EncodedVariant JsonToVariant(std::string_view json);

std::string VariantToJson(const VariantKeys& keys, std::string_view value, const TimeZone& zone);

// The part of `value` at the end of `path`, if it has one.
std::optional<std::string_view> FindInVariant(const VariantKeys& keys, std::string_view value,
                                              std::span<const PathStep> path);

}  // namespace silt
