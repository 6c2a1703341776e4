weft_library(weft_expression weft_model)
# Lets the loops over blocks be vectorised, though their lengths vary.
target_compile_options(weft_expression PRIVATE -O3)
