/* Two-dimensional FFTs, and Gaussian convolution by them. */
#ifndef WC_CLI_FOURIER_H
#define WC_CLI_FOURIER_H

#include <complex.h>
#include <stdbool.h>
#include <stddef.h>

/* In place and unscaled. These return false if memory ran out. */
bool fourier_transform(float complex *values, int rows, int columns, bool inverse);

/* Convolves with a Gaussian that is cut off `radius` points from its centre, taking the nearest edge value
 * for what lies outside. The kernel is real, so the real and imaginary parts are two separate pictures. */
bool gaussian_blur(float complex *values, int rows, int columns, double sigma, int radius);

#endif
