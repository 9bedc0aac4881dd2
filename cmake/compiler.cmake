# The compiler process: the only file that links Clang and LLVM.

lanewise_llvm_config(llvm_libraries --link-static --libs
  native nvptx passes jitlink irreader linker option lto extensions coverage windowsdriver
  debuginfodwarf frontendopenmp frontendhlsl frontenddriver plugins)
set(clang_libraries CodeGen Frontend Driver Options Serialization Parse Sema Analysis
  AnalysisLifetimeSafety APINotes Edit ASTMatchers AST Lex Basic Support)
list(TRANSFORM clang_libraries PREPEND clang)

add_library(lanewise_clang STATIC)
lanewise_add_folders(lanewise_clang compiler/frontend/clang)
target_include_directories(lanewise_clang PUBLIC src/compiler)
target_include_directories(lanewise_clang SYSTEM PUBLIC ${llvm_include_dir})
target_link_directories(lanewise_clang PUBLIC ${llvm_lib_dir})
target_link_libraries(lanewise_clang PUBLIC lanewise_shared
  -Wl,--start-group ${clang_libraries} ${llvm_libraries} -Wl,--end-group z zstd ${CMAKE_DL_LIBS})
target_link_options(lanewise_clang PUBLIC -Wl,--gc-sections)
# The functions of Clang that frontend/clang relaxes.
function(lanewise_wrap macro symbol)
  target_compile_definitions(lanewise_clang PRIVATE LANEWISE_${macro}="${symbol}")
  target_link_options(lanewise_clang PUBLIC -Wl,--wrap=${symbol},-u,__wrap_${symbol})
endfunction()
lanewise_wrap(CHECK_INITIALIZER _ZN5clang8SemaCUDA23checkAllowedInitializerEPNS_7VarDeclE)
lanewise_wrap(RANK_CALL _ZN5clang8SemaCUDA18IdentifyPreferenceEPKNS_12FunctionDeclES3_)
lanewise_wrap(TRY_CONVERSION
  _ZN5clang4Sema21TryImplicitConversionEPNS_4ExprENS_8QualTypeEbNS0_15AllowedExplicitEbbb)
lanewise_wrap(CONVERT
  _ZN5clang4Sema25PerformImplicitConversionEPNS_4ExprENS_8QualTypeENS_16AssignmentActionEb)
lanewise_wrap(APPLY_OPERATOR
  _ZN5clang4Sema10ActOnBinOpEPNS_5ScopeENS_14SourceLocationENS_3tok9TokenKindEPNS_4ExprES7_)
include(${CMAKE_CURRENT_LIST_DIR}/device_headers.cmake)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/compiler/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/src/compiler/(frontend/(clang|embed)|tools|server)/[^/]*$")
add_library(lanewise_compiler_core STATIC ${core_sources})
target_link_libraries(lanewise_compiler_core PUBLIC lanewise_device_headers lanewise_clang
  PRIVATE nlohmann_json::nlohmann_json)
# Every pass needs most of these, so no source file names them again.
lanewise_precompile_headers(lanewise_compiler_core
  <algorithm> <map> <optional> <ranges> <span> <variant> <fmt/format.h>
  <llvm/ADT/ScopeExit.h> <llvm/ADT/SmallVectorExtras.h> <llvm/Support/NVPTXAddrSpace.h>
  <llvm/ADT/PostOrderIterator.h> <llvm/ADT/SetVector.h> <llvm/Analysis/LoopInfo.h>
  <llvm/Analysis/PostDominators.h> <llvm/Analysis/ValueTracking.h> <llvm/IR/Dominators.h>
  <llvm/IR/IRBuilder.h> <llvm/IR/InstIterator.h> <llvm/IR/IntrinsicInst.h>
  <llvm/IR/IntrinsicsNVPTX.h> <llvm/IR/Module.h> <llvm/IR/PassManager.h> <llvm/IR/PatternMatch.h>
  <llvm/Target/TargetMachine.h> <llvm/Transforms/Utils/BasicBlockUtils.h>
  <llvm/Transforms/Utils/Cloning.h> <llvm/Transforms/Utils/Local.h>)

add_executable(lanewise_compiler)
lanewise_add_folders(lanewise_compiler compiler/server)
target_link_libraries(lanewise_compiler PRIVATE lanewise_compiler_core)
# Relocating LLVM's tables would take longer than compiling a small kernel.
target_link_options(lanewise_compiler PRIVATE -no-pie)
set_target_properties(lanewise_compiler PROPERTIES
  OUTPUT_NAME lanewise-compiler
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/lanewise)

if(LANEWISE_BUILD_TESTS)
  add_executable(lanewise-opt src/compiler/tools/opt.cpp)
  target_link_libraries(lanewise-opt PRIVATE lanewise_compiler_core)
endif()
