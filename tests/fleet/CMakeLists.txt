gpuprobe_test(fleet LINK gpuprobe_postgres gpuprobe_remote gpuprobe_grpc_static DEPENDS gpuprobe_programs)
target_sources(fleet_test PRIVATE servers.cpp)
gtest_discover_tests(fleet_test DISCOVERY_MODE PRE_TEST TEST_PREFIX PgBouncer.
  TEST_FILTER "Fleet.*:OnPostgres.*:*/PostgreSQL" PROPERTIES TIMEOUT 300 ENVIRONMENT THROUGH_PGBOUNCER=1)
