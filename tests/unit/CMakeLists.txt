find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(silt_unit_tests ${sources})
target_include_directories(silt_unit_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(silt_unit_tests PRIVATE
  silt silt_dependencies DuckDB::duckdb GTest::gtest_main GTest::gmock rapidcheck)
target_compile_definitions(silt_unit_tests PRIVATE SILT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The tests spend their time in the library, so optimizing them would only slow the build.
target_compile_options(silt_unit_tests PRIVATE -O0)
target_precompile_headers(silt_unit_tests PRIVATE
  ${std_headers} <arrow/api.h> <gmock/gmock.h> <gtest/gtest.h> <rapidcheck.h>)

include(GoogleTest)
gtest_discover_tests(silt_unit_tests DISCOVERY_MODE PRE_TEST
  PROPERTIES ENVIRONMENT "RC_PARAMS=seed=20270102")
