find_program(GPUPROBE_NODE node REQUIRED)

gpuprobe_npm_install(--include=dev)
gpuprobe_sources(sources *.ts)
set(suites pages programs runs details changes safety)
set(scripts ${suites})
list(TRANSFORM scripts APPEND .test)
list(APPEND scripts bench)
list(TRANSFORM scripts APPEND .mjs OUTPUT_VARIABLE bundles)
list(TRANSFORM scripts REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/\\0.ts")
add_custom_command(OUTPUT ${bundles}
  COMMAND node_modules/.bin/esbuild ${scripts}
    --bundle --platform=node --format=esm --packages=external --outdir=. --out-extension:.js=.mjs
    --log-level=warning
  DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/installed ${sources} VERBATIM)
add_custom_target(web_test ALL DEPENDS ${bundles})
add_dependencies(web_test gpuprobe_programs web-types)
if(TARGET scripted)
  add_dependencies(web_test gpuprobe_guard scripted guard_kernels)
endif()

if(TARGET dry_programs)
  add_dependencies(web_test dry_programs)
endif()

foreach(suite ${suites})
  add_test(NAME Browser.${suite}
           COMMAND ${GPUPROBE_NODE} ${suite}.test.mjs ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
  set_tests_properties(Browser.${suite} PROPERTIES TIMEOUT 300)
endforeach()

add_custom_target(web-bench
  COMMAND ${GPUPROBE_NODE} bench.mjs ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR} USES_TERMINAL)
add_dependencies(web-bench web_test)
