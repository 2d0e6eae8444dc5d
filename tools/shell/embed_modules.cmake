# Writes OUTPUT, which defines modules.h's function for the JavaScript files MODULES in FOLDER.
set(code "#include \"tools/shell/modules.h\"\n\n")
string(APPEND code "std::string_view sheaf::shell::module_source(std::string_view name) {\n")
foreach(module IN LISTS MODULES)
  file(READ ${FOLDER}/${module} source)
  string(APPEND code "  if (name == \"${module}\") return R\"javascript(${source})javascript\";\n")
endforeach()
file(WRITE ${OUTPUT} "${code}  return {};\n}\n")
