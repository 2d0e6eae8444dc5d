set(here ${CMAKE_CURRENT_SOURCE_DIR})

# Each check gets a server of its own, because it drops databases and ends sessions.
function(add_server_test name check)
  add_test(NAME ${name} COMMAND ${here}/with-server $<TARGET_FILE:sheafd> ${here}/${check} --port {port} ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

add_server_test(conformance conformance)
# The cases have few documents, which would all take the shortcut for a small collection. Bit 17 switches that rule off.
add_server_test(conformance-as-large conformance)
set_tests_properties(conformance-as-large PROPERTIES ENVIRONMENT
  "SHEAFD_FLAGS=--setParameter internalQueryDisabledRules=131072 --setParameter internalQueryBatchRows=3")
add_server_test(option-types option-types)
add_server_test(applications apps/run)
add_server_test(ecosystem apps/run streams jobs gridfs odm sessions compass)
add_server_test(database-tools apps/run tools)
add_server_test(bad-input bad-input --pid {pid})

if(TARGET sheaf)
  set_tests_properties(database-tools PROPERTIES ENVIRONMENT SHEAF_SHELL=$<TARGET_FILE:sheaf>)
  set(scripts ${here}/shell/run --lenient --shell)
  add_test(NAME scripts-directory COMMAND ${scripts} "'$<TARGET_FILE:sheaf>' '${CMAKE_CURRENT_BINARY_DIR}/store'")
  add_test(NAME scripts-uri COMMAND ${here}/with-server $<TARGET_FILE:sheafd>
                                    ${scripts} "'$<TARGET_FILE:sheaf>' mongodb://127.0.0.1:{port}")

  foreach(check node replica pymongo libmongoc mongosh backup stream sha1 memory-server config fork in-memory replica-set)
    add_test(NAME deployment-${check} COMMAND ${here}/deployment $<TARGET_FILE_DIR:sheaf> ${check})
    set_tests_properties(deployment-${check} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
  endforeach()
endif()

add_server_test(isolation-serializable isolation --serializable --seed 3 --seconds 2)

foreach(seed 1 2)
  add_server_test(isolation-${seed} isolation --seed ${seed} --seconds 2)
  add_test(NAME crash-${seed}
           COMMAND ${here}/crash --seed ${seed} --rounds 3 --server "'$<TARGET_FILE:sheafd>' --dbpath {dir} --port {port}")
endforeach()
