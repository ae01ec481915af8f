# One static library a folder. docs/architecture.md says which may include which.
add_compile_options(-Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
add_compile_definitions(KPROF_VERSION="${PROJECT_VERSION}"
                        KPROF_COLLECTOR_PATH="${KPROF_COLLECTOR_DIR}/libkprof-inject.so")

function(kp_sources out folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.c)
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

function(kp_module name)
  kp_sources(sources ${name})
  list(FILTER sources EXCLUDE REGEX "/(cli/main|base/embedded)\\.c$")
  add_library(kp_${name} STATIC ${sources})
  target_include_directories(kp_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}
                                               ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(kp_${name} PUBLIC ${ARGN})
endfunction()

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/metrics/*.yaml ${PROJECT_SOURCE_DIR}/sections/*.yaml
     render/web/*.css render/web/*.js)
list(TRANSFORM embedded PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE embedded_paths)
add_custom_command(
  OUTPUT embedded_files.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${embedded}"
          -DOUTPUT=embedded_files.c -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${embedded_paths} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  VERBATIM)
add_library(kp_assets STATIC embedded_files.c base/embedded.c)
target_include_directories(kp_assets PRIVATE .)

kp_module(base dep_pcre2 dep_iberty)
kp_module(spool kp_base)
kp_module(cuda kp_base dep_cuda_headers)
kp_module(report kp_base dep_sqlite)
kp_module(analysis kp_assets kp_report kp_cuda dep_yaml)
kp_module(record kp_spool kp_cuda kp_analysis)
kp_module(import kp_analysis)
kp_module(render kp_analysis)
kp_module(cli kp_record kp_import kp_render)

file(GLOB commands CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/cli cli/cmd_*.c)
list(TRANSFORM commands REPLACE "cmd_(.*)\\.c" "kp_command_\\1")
set(command_declarations "")
set(command_addresses "")
foreach(command IN LISTS commands)
  string(APPEND command_declarations "extern const struct kp_command ${command};\n")
  string(APPEND command_addresses "&${command}, ")
endforeach()
file(CONFIGURE OUTPUT commands.c CONTENT [[
#include "cli/command.h"
@command_declarations@
const struct kp_command *const kp_commands[] = {@command_addresses@NULL};
]])
target_sources(kp_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/commands.c)

add_executable(kprof cli/main.c)
target_link_libraries(kprof PRIVATE kp_cli)
set_target_properties(kprof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS kprof)

kp_sources(collector_sources inject)
set(collector_exports ${CMAKE_CURRENT_SOURCE_DIR}/inject/exports.map)
add_library(kprof-inject MODULE ${collector_sources})
target_link_libraries(kprof-inject PRIVATE kp_spool kp_cuda)
# nodelete: CUPTI's threads and the exit handler may call in after the driver closes the library.
target_link_options(kprof-inject PRIVATE -Wl,--version-script=${collector_exports} -Wl,-z,nodelete)
set_target_properties(kprof-inject PROPERTIES LINK_DEPENDS ${collector_exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${KPROF_COLLECTOR_DIR})
install(TARGETS kprof-inject DESTINATION ${KPROF_COLLECTOR_DIR})

# Folders that build more than a static library say so themselves.
file(GLOB extras CONFIGURE_DEPENDS */*.cmake)
foreach(extra IN LISTS extras)
  include(${extra})
endforeach()
