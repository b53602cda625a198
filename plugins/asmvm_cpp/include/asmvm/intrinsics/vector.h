// The vector intrinsics of 2201. Each obeys the kept mask.
//
// They are templates, which cost a kernel nothing until it calls one. Their own namespace leaves a program free to name
// a function `vadd`.
#pragma once

#include <asmvm/intrinsics/vector_arithmetic.h>
#include <asmvm/intrinsics/vector_compare.h>
#include <asmvm/intrinsics/vector_convert.h>
#include <asmvm/intrinsics/vector_rearrange.h>
#include <asmvm/intrinsics/vector_reduce.h>

using namespace asmvm::vector_intrinsics;
