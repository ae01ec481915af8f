# Every program of a sanitized build gets quirks.c, so that it can use the real CUPTI.
add_library(kp_sanitizer_quirks OBJECT quirks.c)

function(kp_link_quirks folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL EXECUTABLE)
      target_sources(${target} PRIVATE $<TARGET_OBJECTS:kp_sanitizer_quirks>)
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    kp_link_quirks(${child})
  endforeach()
endfunction()

if(KPROF_SANITIZE MATCHES "address|thread")
  cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL kp_link_quirks
                 ${PROJECT_SOURCE_DIR})
endif()
