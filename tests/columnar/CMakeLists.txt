weft_tests(columnar_tests weft_columnar)
target_include_directories(columnar_tests SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/columnar/generated)
