weft_tests(query_tests weft_query weft_local)
weft_subdirectories()
