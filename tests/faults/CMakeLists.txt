# It replaces malloc, as the sanitizers do, so the two cannot meet.
if(NOT KPROF_SANITIZE)
  add_library(kprof-faults MODULE faults.c)
  target_link_libraries(kprof-faults PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(kprof-faults PROPERTIES C_VISIBILITY_PRESET default)
endif()
