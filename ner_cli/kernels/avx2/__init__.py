"""The AVX2 builds of the vector kernels are placed here; see setup.py."""
