find_program(GPUPROBE_NODE node REQUIRED)

gpuprobe_npm_install(--include=dev)
gpuprobe_sources(sources *.ts)
add_custom_command(OUTPUT pages.test.mjs safety.test.mjs bench.mjs
  COMMAND node_modules/.bin/esbuild ${CMAKE_CURRENT_SOURCE_DIR}/pages.test.ts
    ${CMAKE_CURRENT_SOURCE_DIR}/safety.test.ts ${CMAKE_CURRENT_SOURCE_DIR}/bench.ts
    --bundle --platform=node --format=esm --packages=external --outdir=. --out-extension:.js=.mjs
    --log-level=warning
  DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/installed ${sources} VERBATIM)
add_custom_target(web_test ALL DEPENDS pages.test.mjs safety.test.mjs bench.mjs)
add_dependencies(web_test gpuprobe_programs web-types)

foreach(suite pages safety)
  add_test(NAME Browser.${suite}
           COMMAND ${GPUPROBE_NODE} ${suite}.test.mjs ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
  set_tests_properties(Browser.${suite} PROPERTIES TIMEOUT 300)
endforeach()

add_custom_target(web-bench
  COMMAND ${GPUPROBE_NODE} bench.mjs ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR} USES_TERMINAL)
add_dependencies(web-bench web_test)
