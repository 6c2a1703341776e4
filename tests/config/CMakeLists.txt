weft_tests(config_tests weft_config)
