"""What the kernels are made of: the compiler's settings, and SIMD arithmetic."""
