"""Kernel functions, and Mercer's condition checked on a sample.

A kernel is called as `kernel(A, B)` on two arrays of rows, and returns their Gram matrix.
"""

from riskpath.kernels._functions import Gaussian, Laplace, Linear, Polynomial, Sigmoid, check_mercer

__all__ = ["Gaussian", "Laplace", "Linear", "Polynomial", "Sigmoid", "check_mercer"]
