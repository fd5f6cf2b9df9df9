find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_BINARY_DIR}/python/silt)
file(GLOB sources CONFIGURE_DEPENDS src/*.cc)
nanobind_add_module(silt_python NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(silt_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(silt_python PRIVATE silt)
target_compile_options(silt_python PRIVATE -Wall -Wextra)
add_dependencies(silt_product silt_python)

# Links, so that an edit to the package needs no build.
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/silt
  silt/*.py silt/*.pyi silt/py.typed)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/silt/${module} ${package}/${module} SYMBOLIC)
endforeach()
