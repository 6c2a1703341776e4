weft_tests(s3_tests weft_s3)
