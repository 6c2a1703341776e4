weft_tests(store_tests weft_local)
