/* Included first. conda-forge's AMReX is set up for explicit SIMD, which needs the headers of
 * vir-simd. That touches only its inline loops, so the tests go without. */

#include <AMReX_Config.H>
#undef AMREX_USE_SIMD
