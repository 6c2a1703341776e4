weft_library(weft_expression weft_model)
# Lets the loops over blocks be vectorised, though their lengths vary.
target_compile_options(weft_expression PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
