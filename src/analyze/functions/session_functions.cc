#include <pwd.h>
#include <unistd.h>

#include <atomic>
#include <random>

#include "analyze/functions/groups.h"
#include "base/uuid.h"

namespace silt {
namespace {

using enum TypeKind;

ExprPtr BindNow(Call& call) {
  return call.CastTo(Literal(call.scope.environment.now(), kTimestamp), call.result);
}

// Counts the rows that evaluate it, from `first`.
Kernel Counting(uint64_t first, Value (*use)(uint64_t count)) {
  return Kernel{[use, next = std::make_shared<std::atomic<uint64_t>>(first)](const Row&) {
           return use(next->fetch_add(1, std::memory_order_relaxed));
         }}
      .Volatile();
}

// SplitMix64: any count gives a well-mixed number, so threads need share only the count.
uint64_t Mix(uint64_t bits) {
  bits *= 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

ExprPtr BindRandom(Call& call) {
  const Value seed = call.Constant(0);
  const uint64_t first = Mix(IsNull(seed) ? std::random_device()() : std::get<int64_t>(seed) + 1);
  return CallKernel("rand",
                    Counting(first,
                             [](uint64_t count) -> Value {
                               return static_cast<double>(Mix(count) >> 11) * 0x1p-53;
                             }),
                    {}, kDouble);
}

ExprPtr BindUser(Call&) {
  passwd entry;
  passwd* found = nullptr;
  char buffer[4096];
  getpwuid_r(geteuid(), &entry, buffer, sizeof buffer, &found);
  return TextLiteral(found ? found->pw_name : std::to_string(geteuid()));
}

}  // namespace

std::vector<Function> SessionFunctions() {
  return {
      {"current_timestamp now getdate", "-> timestamp", BindNow},
      {"localtimestamp", "-> timestamp_ntz", BindNow},
      {"current_date curdate", "-> date", BindNow},
      {"current_timezone", "-> string",
       +[](Call& call) { return TextLiteral(call.zone().name()); }},
      {"current_catalog", "-> string",
       +[](Call& call) { return TextLiteral(call.scope.environment.current_namespace()[0]); }},
      {"current_schema current_database", "-> string",
       +[](Call& call) { return TextLiteral(call.scope.environment.current_namespace()[1]); }},
      {"current_user user session_user", "-> string", BindUser},
      {"typeof", "any -> string", +[](Call& call) { return TextLiteral(call.type(0).ToString()); }},
      {"rand random", "bigint=NULL -> double", BindRandom},
      {"randn", "bigint=NULL -> double",
       Defined{"sqrt(-2 * ln(1 - rand(a))) * cos(2 * pi() * rand(~a))"}},
      {"uuid", "-> string", Scalar([] { return RandomUuid(); }).Volatile()},
      {"monotonically_increasing_id", "-> bigint",
       +[](Call& call) {
         return call.Run(
             Counting(0, [](uint64_t count) -> Value { return static_cast<int64_t>(count); }),
             kLong);
       }},
  };
}

}  // namespace silt
