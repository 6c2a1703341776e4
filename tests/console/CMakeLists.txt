weft_tests(console_tests weft_routes)
