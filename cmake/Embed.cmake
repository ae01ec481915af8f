# Run as a script: writes OUTPUT, a C file that holds FILES (relative to ROOT) for base/embedded.h.
set(code "#include \"base/embedded.h\"\n")
set(table "")
set(index 0)
foreach(path IN LISTS FILES)
  file(SIZE "${ROOT}/${path}" size)
  file(READ "${ROOT}/${path}" hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND code "static const char file${index}[] = \"${escaped}\";\n")
  string(APPEND table "    {\"${path}\", file${index}, ${size}},\n")
  math(EXPR index "${index} + 1")
endforeach()
file(WRITE "${OUTPUT}"
     "${code}const struct kp_embedded kp_embedded_files[] = {\n${table}    {NULL, NULL, 0},\n};\n")
