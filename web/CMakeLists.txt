find_program(GPUPROBE_NPM npm REQUIRED)

# Installs the locked packages below the build folder, which leaves web/node_modules to the developer.
function(gpuprobe_npm_install)
  set(manifests package.json package-lock.json .npmrc)
  list(TRANSFORM manifests PREPEND ${PROJECT_SOURCE_DIR}/web/)
  add_custom_command(OUTPUT installed
    COMMAND ${CMAKE_COMMAND} -E copy ${manifests} .
    COMMAND ${GPUPROBE_NPM} ci --ignore-scripts --prefer-offline --loglevel=error ${ARGN}
    COMMAND ${CMAKE_COMMAND} -E touch installed
    DEPENDS ${manifests} COMMENT "Installing npm packages" VERBATIM)
endfunction()

gpuprobe_npm_install(--omit=dev)

set(bundle ${CMAKE_CURRENT_BINARY_DIR}/bundle)
set(files ${bundle}/index.html ${bundle}/icon.svg ${bundle}/main.js ${bundle}/main.css)
set(src ${CMAKE_CURRENT_SOURCE_DIR}/src)
gpuprobe_sources(sources src/*)
add_custom_command(OUTPUT ${files}
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${CMAKE_CURRENT_BINARY_DIR}/node_modules
    node_modules/.bin/esbuild ${src}/main.tsx ${src}/index.html ${src}/icon.svg --outdir=${bundle}
    --bundle --minify --target=es2022 --loader:.html=copy --loader:.svg=copy
    --loader:.woff2=dataurl --log-level=warning
  DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/installed ${sources} tsconfig.json
  COMMENT "Bundling the dashboard" VERBATIM)
add_custom_target(gpuprobe_web DEPENDS ${files})

set(GPUPROBE_WEB_BUNDLE ${bundle} PARENT_SCOPE)
set(GPUPROBE_WEB_FILES ${files} PARENT_SCOPE)

add_executable(gpuprobe_typescript EXCLUDE_FROM_ALL generate_types.cpp)
target_link_libraries(gpuprobe_typescript PRIVATE gpuprobe_service)
set_target_properties(gpuprobe_typescript PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# Only tsc and editors read the types. tsconfig.json makes them appear as src/api/types.ts.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/api)
add_custom_command(OUTPUT api/types.ts COMMAND gpuprobe_typescript > api/types.ts
  DEPENDS gpuprobe_typescript)
add_custom_target(web-types DEPENDS api/types.ts)
