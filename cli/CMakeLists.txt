file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(lanewise_cli ${sources})
set_target_properties(lanewise_cli PROPERTIES OUTPUT_NAME lanewise)
target_include_directories(lanewise_cli PRIVATE .)
target_link_libraries(lanewise_cli PRIVATE
  lanewise lanewise_shared
  CLI11::CLI11 nlohmann_json::nlohmann_json PNG::PNG tomlplusplus::tomlplusplus)
add_dependencies(lanewise_cli lanewise_toolkit)
