#include <fmt/format.h>
#include <libdeflate.h>

#include "analyze/functions/groups.h"
#include "analyze/operators.h"
#include "functions/encodings.h"

namespace silt {
namespace {

using enum TypeKind;
using Text = std::string_view;

// Each value's hash seeds the next, through fields and elements in order.
ExprPtr ChainHash(const ExprPtr& seed, const ExprPtr& value) {
  if (value->type.is(kMap) || value->type.is(kVariant))
    throw Error("DATATYPE_MISMATCH.HASH_MAP_TYPE",
                fmt::format("{} cannot be hashed.", value->type.ToSql()));
  if (value->type.is(kArray)) {
    const ExprPtr so_far = NewVariable(seed->type);
    const ExprPtr element = NewVariable(value->type.element());
    return Fold(Coalesce({value, MakeArray({}, element->type)}), seed,
                Lambda({so_far, element}, ChainHash(so_far, element)));
  }
  if (value->type.is(kStruct)) {
    ExprPtr hash = seed;
    for (size_t i = 0; i < value->type.fields().size(); ++i)
      hash = ChainHash(hash, GetField(value, i));
    return hash;
  }
  // A run of plain values is one call, so that hashing 1,000 columns does not nest 1,000 deep.
  Exprs args = seed->name == "hash" ? seed->args : Exprs{seed};
  args.push_back(value);
  return CallKernel("hash",
                    Scalar([](const Row& row) {
                      int64_t hash = row.Int(0);
                      for (size_t i = 1; i < row.size(); ++i)
                        hash = HashValue(row[i], row.type(i), hash, row.result_type().is(kLong));
                      return hash;
                    }).SeeingNulls(),
                    std::move(args), seed->type);
}

ExprPtr BindHash(Call& call) {
  ExprPtr hash = IntLiteral(42, call.result.kind());
  for (const ExprPtr& arg : call.args) hash = ChainHash(hash, arg);
  return hash;
}

std::optional<std::string> Sha2(Text bytes, int64_t bits) {
  if (bits != 0 && bits != 224 && bits != 256 && bits != 384 && bits != 512) return std::nullopt;
  return Digest(bytes, fmt::format("SHA{}", bits == 0 ? 256 : bits));
}

}  // namespace

std::vector<Function> EncodingFunctions() {
  const Kernel hex = Scalar([](Text bytes) { return ToHex(bytes, true); });
  return {
      {"hex", "bigint -> string",
       Scalar([](int64_t number) { return fmt::format("{:X}", static_cast<uint64_t>(number)); })},
      {"hex", "binary -> string", hex},
      {"hex", "string -> string", hex},
      {"unhex", "string -> binary", Scalar([](Text digits) { return FromHex(digits); })},
      {"bin", "bigint -> string",
       Scalar([](int64_t number) { return fmt::format("{:b}", static_cast<uint64_t>(number)); })},
      {"conv", "string, int, int -> string",
       Scalar([](Text digits, int64_t from, int64_t to) { return ConvertBase(digits, from, to); })},
      {"base64", "binary -> string", Scalar([](Text bytes) { return ToBase64(bytes); })},
      {"unbase64", "string -> binary", Scalar([](Text text) { return FromBase64(text); })},
      {"encode", "string, string -> binary", Scalar([](Text text, Text charset) {
         return Transcode(text, "UTF-8", std::string(charset));
       })},
      {"decode", "binary, string -> string", Scalar([](Text bytes, Text charset) {
         return Transcode(bytes, std::string(charset), "UTF-8");
       })},
      {"url_encode", "string -> string", Scalar([](Text text) { return UrlEncode(text); })},
      {"url_decode", "string -> string", Scalar([](Text text) { return UrlDecode(text); })},
      {"md5", "binary -> string", Scalar([](Text bytes) { return Digest(bytes, "MD5"); })},
      {"sha sha1", "binary -> string", Scalar([](Text bytes) { return Digest(bytes, "SHA1"); })},
      {"sha2", "binary, int -> string",
       Scalar([](Text bytes, int64_t bits) { return Sha2(bytes, bits); })},
      {"crc32", "binary -> bigint",
       Scalar([](Text bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); })},
      {"hash", "any, any... -> int", BindHash},
      {"xxhash64", "any, any... -> bigint", BindHash},
  };
}

}  // namespace silt
