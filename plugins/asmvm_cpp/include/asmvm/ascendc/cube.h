// The cube core's calls.
#pragma once

#if __NPU_ARCH__ != 2201
#include <asmvm/ascendc/cube/bit_mode.h>
#endif
#include <asmvm/ascendc/cube/fixpipe.h>
#include <asmvm/ascendc/cube/loads.h>
#include <asmvm/ascendc/cube/mmad.h>
