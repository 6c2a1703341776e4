weft_tests(durability_tests weft_forward weft_local)
target_compile_definitions(durability_tests PRIVATE WEFT_FIXTURES="${PROJECT_SOURCE_DIR}/tests/e2e/fixtures")
