// The calls of the vector unit whose operands lie in UB.
#pragma once

#include <asmvm/ascendc/vectors/arithmetic.h>
#include <asmvm/ascendc/vectors/compare.h>
#include <asmvm/ascendc/vectors/convert.h>
#include <asmvm/ascendc/vectors/gather.h>
#include <asmvm/ascendc/vectors/operators.h>
#include <asmvm/ascendc/vectors/reduce.h>
#include <asmvm/ascendc/vectors/sequence.h>
#include <asmvm/ascendc/vectors/sort.h>
#include <asmvm/ascendc/vectors/transpose.h>
