find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(silt_cli ${sources})
set_target_properties(silt_cli PROPERTIES OUTPUT_NAME silt)
target_link_libraries(silt_cli PRIVATE silt CLI11::CLI11 Threads::Threads)
# It only parses arguments, and CLI11 is slow to optimize.
target_compile_options(silt_cli PRIVATE -Wall -Wextra -O0)
add_dependencies(silt_product silt_cli)
