# The manual page and the completions come from the option tables, by a tool that is not installed.
kp_sources(manual_sources manual)
add_executable(kprof-manual ${manual_sources})
target_link_libraries(kprof-manual PRIVATE kp_cli)

function(kp_manual kind path)
  set(output ${PROJECT_BINARY_DIR}/share/${path})
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
  add_custom_command(OUTPUT ${output} COMMAND kprof-manual ${kind} ${output} DEPENDS kprof-manual)
  add_custom_target(manual-${kind} ALL DEPENDS ${output})
  install(FILES ${output} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder})
endfunction()

kp_manual(man man/man1/kprof.1)
kp_manual(bash bash-completion/completions/kprof)
kp_manual(zsh zsh/vendor-completions/_kprof)
