weft_tests(daemon_tests weft_http)
