/* The tables of log on AVX-512, for cpu/vector/logarithms.inc.
 *
 * Mantissas m from 1 to 2 are cut into equal pieces, two for each lane. A piece has an inverse v, so that
 * r = m v - 1 is small, and a start, -log(v). Then log(m) is the start plus log(1 + r). Each v is the one, of
 * 3000 around the inverse of the centre, whose start comes closest to fitting a lane. The end pieces have 1
 * and 1/2, so that nothing cancels near 1. From sqrt(2) on, the starts share the rounding error of log(2),
 * which an exponent of -1 then takes away again.
 *
 * The terms are those of (log(1 + r) - r) / r^2, fitted as in cpu/vector/polynomials.h. */
#ifndef TENSOR_CPU_VECTOR_LOG_PIECES_H
#define TENSOR_CPU_VECTOR_LOG_PIECES_H

#include "cpu/vector/target.h"

/* clang-format off */
TENSOR_CONSTANT float tensor_log_inverses32[] = {
    1.0f, 0.9552043f, 0.9275087f, 0.9014549f, 0.87665135f, 0.8534205f, 0.8311185f, 0.8100589f, 0.79019904f,
    0.77099913f, 0.7529552f, 0.7356564f, 0.719033f, 0.7033847f, 0.6881256f, 0.673645f, 0.65981084f,
    0.6464965f, 0.6337178f, 0.62136817f, 0.6095559f, 0.59804624f, 0.5871239f, 0.5765402f, 0.56638825f,
    0.55659145f, 0.5469388f, 0.5378209f, 0.52901006f, 0.5202723f, 0.51201665f, 0.5f};
TENSOR_CONSTANT float tensor_log_starts32[] = {
    0.0f, 0.045830026f, 0.07525309f, 0.10374524f, 0.13164592f, 0.15850289f, 0.18498287f, 0.21064833f,
    0.23547041f, 0.26006803f, 0.28374955f, 0.30699214f, 0.32984802f, 0.3518513f, 0.3737839f, 0.395052f,
    0.4158021f, 0.43618754f, 0.45615157f, 0.4758315f, 0.49502462f, 0.5140872f, 0.53251946f, 0.55071026f,
    0.5684755f, 0.5859238f, 0.6034184f, 0.6202297f, 0.63674784f, 0.6534029f, 0.6693981f, 0.6931472f};
TENSOR_CONSTANT float tensor_log_piece_terms32[] = {
    -0.50000125f, 0.33336523f, -0.24389738f};

TENSOR_CONSTANT double tensor_log_inverses64[] = {
    1.0, 0.9142857142857144, 0.8648648648648651, 0.8205128205129868, 0.780487804878049, 0.7441860465117942,
    0.7111111111111114, 0.6808510638296207, 0.6530612244897951, 0.6274509803921572, 0.6037735849056614,
    0.581818181818016, 0.5614035087717663, 0.542372881355767, 0.5245901639342601, 0.5};
TENSOR_CONSTANT double tensor_log_starts64[] = {
    0.0, 0.08961215868968704, 0.14518200984449758, 0.19782574332971722, 0.24783616390458094,
    0.2954642128936124, 0.34092658697059286, 0.38441169891057664, 0.4260843953109013, 0.4660897299245987,
    0.5045560107523936, 0.5415972824330293, 0.5773153650351149, 0.6118015411062975, 0.6451379613739014,
    0.6931471805599453};
TENSOR_CONSTANT double tensor_log_piece_terms64[] = {
    -0.5000000000000003, 0.33333333333347576, -0.2499999999981166, 0.19999999927187204, -0.1666666623786819,
    0.14285821447460864, -0.12501839086388636, 0.11070388145023431, -0.08737807125848121};
/* clang-format on */

#endif
