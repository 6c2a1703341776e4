weft_tests(ingest_tests weft_ingest weft_config)
target_compile_definitions(ingest_tests PRIVATE WEFT_EXAMPLE_MAPPINGS="${PROJECT_SOURCE_DIR}/config/mappings.example.toml")
