#pragma once

/// Compiles a function once for each x86-64 level; the loader picks the best that the processor runs.
/// Sanitizers start too late for the loader's choice, and 64-bit Arm always has its vector unit.
#if defined(__x86_64__) && !defined(__clang__) && !defined(WEFT_SANITIZED)
#define WEFT_VECTORIZED __attribute__((target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")))
#else
#define WEFT_VECTORIZED
#endif
