find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(silt_unit_tests ${sources})
target_include_directories(silt_unit_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(silt_unit_tests PRIVATE
  silt silt_dependencies DuckDB::duckdb GTest::gtest_main GTest::gmock rapidcheck)
add_dependencies(silt_unit_tests silt_engine_module)
target_compile_definitions(silt_unit_tests PRIVATE SILT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The tests spend their time in the library, so optimizing them would only slow the build.
target_compile_options(silt_unit_tests PRIVATE -O0)
set(test_headers ${std_headers} <arrow/api.h> <gmock/gmock.h> <gtest/gtest.h> <rapidcheck.h>)
target_precompile_headers(silt_unit_tests PRIVATE ${test_headers})

include(GoogleTest)
gtest_discover_tests(silt_unit_tests DISCOVERY_MODE PRE_TEST
  PROPERTIES ENVIRONMENT "RC_PARAMS=seed=20270102")

# For ThreadSanitizer: the tests that use threads, and no more of Silt than they need. DuckDB comes
# without instrumentation, so its synchronization would be invisible.
add_executable(silt_thread_tests EXCLUDE_FROM_ALL
  csv_reader_test.cc store_test.cc table_fixture.cc threads_test.cc transaction_test.cc)
target_link_libraries(silt_thread_tests PRIVATE silt_dependencies GTest::gtest_main GTest::gmock
  rapidcheck silt_base silt_storage silt_schema silt_parquet silt_log silt_skipping silt_txn silt_layout
  silt_write silt_functions silt_text)
target_compile_options(silt_thread_tests PRIVATE -O0)
target_precompile_headers(silt_thread_tests PRIVATE ${test_headers})
# The linter reads these files as part of silt_unit_tests.
set_target_properties(silt_thread_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
