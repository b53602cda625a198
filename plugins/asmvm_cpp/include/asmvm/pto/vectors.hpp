// The instructions that compute on tiles in UB.
#pragma once

#include <asmvm/pto/vectors/arithmetic.hpp>
#include <asmvm/pto/vectors/axis.hpp>
#include <asmvm/pto/vectors/compare.hpp>
#include <asmvm/pto/vectors/convert.hpp>
