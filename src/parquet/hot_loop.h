#pragma once

// Picks the instruction set at run time. A function marked SILT_HOT_LOOP and called as
// SILT_RUN_HOT(Function(arguments)) is compiled both for the baseline and for AVX2.

#define SILT_HOT_LOOP [[gnu::always_inline]] inline

#ifdef __x86_64__

namespace silt {

template <typename Loop>
[[gnu::target("avx2,bmi,bmi2")]] auto RunWithAvx2(Loop loop) {
  return loop();
}

inline bool HasAvx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"); }

}  // namespace silt

#define SILT_RUN_HOT(...)                                                                \
  (HasAvx2() ? RunWithAvx2([&]() __attribute__((always_inline)) { return __VA_ARGS__; }) \
             : __VA_ARGS__)

#else
#define SILT_RUN_HOT(...) (__VA_ARGS__)
#endif
