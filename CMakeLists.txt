cmake_minimum_required(VERSION 3.29)
project(silt VERSION 0.1.0 LANGUAGES CXX)

option(SILT_BUILD_TESTS "Build the C++ tests" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

include(cmake/Dependencies.cmake)
include(cmake/Folders.cmake)

# Installed files find one another by relative paths, and their dependencies where they are now.
cmake_path(GET DUCKDB_LIBRARY PARENT_PATH dependencies)
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib $ORIGIN/lib ${dependencies})

# Each folder is an object library. What it precompiles is what nearly all its files include.
silt_folder(base PRECOMPILE arrow)
silt_folder(storage PRECOMPILE arrow)
silt_folder(schema PRECOMPILE arrow)
silt_folder(parquet PRECOMPILE arrow)
silt_folder(log PRECOMPILE arrow)
silt_folder(skipping PRECOMPILE arrow)
silt_folder(txn PRECOMPILE arrow)
silt_folder(layout PRECOMPILE arrow)
silt_folder(write PRECOMPILE arrow)
silt_folder(functions PRECOMPILE arrow)
silt_folder(text PRECOMPILE arrow)
silt_folder(sql PRECOMPILE light)
silt_folder(analyze PRECOMPILE light)
silt_folder(engine PRECOMPILE duckdb)
silt_folder(catalog PRECOMPILE light)
silt_folder(commands PRECOMPILE light)
silt_folder(api PRECOMPILE light)

silt_embed(src/commands/layout_page.html)

# The files of src/engine that call DuckDB go into a module, which is loaded when first needed.
set(without_duckdb
  "/(csv_source|engine|file_sources|folder_columns|held_rows|json_source|lowering|plan_runner|sources)[.]cc")
list(REMOVE_ITEM SILT_FOLDERS silt_engine)

add_library(silt SHARED "$<FILTER:$<TARGET_OBJECTS:silt_engine>,INCLUDE,${without_duckdb}>")
add_library(silt::silt ALIAS silt)
target_include_directories(silt PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(silt PUBLIC Arrow::arrow_shared PRIVATE ${SILT_FOLDERS})
target_compile_features(silt INTERFACE cxx_std_20)

add_library(silt_engine_module MODULE
  "$<FILTER:$<TARGET_OBJECTS:silt_engine>,EXCLUDE,${without_duckdb}>")
set_target_properties(silt_engine_module PROPERTIES OUTPUT_NAME silt_engine)
target_link_libraries(silt_engine_module PRIVATE DuckDB::duckdb silt silt_dependencies)

foreach(library silt silt_engine_module)
  target_link_options(${library} PRIVATE LINKER:-Bsymbolic-functions LINKER:--as-needed
    $<$<NOT:$<CONFIG:Sanitize>>:LINKER:--no-undefined>)
endforeach()

# What users get: the library, the command and the Python package.
add_custom_target(silt_product DEPENDS silt silt_engine_module)
include(cmake/Cloud.cmake)

add_subdirectory(cli)
add_subdirectory(python)
include(cmake/Install.cmake)

if(SILT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(tests/tools)
  add_subdirectory(tests/unit)
  # The tests build it against the installed library. This gives clang-tidy its flags.
  add_executable(silt_example EXCLUDE_FROM_ALL examples/cpp/example.cc)
  target_link_libraries(silt_example PRIVATE silt)
endif()
