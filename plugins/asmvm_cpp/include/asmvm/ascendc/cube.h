// The cube core's calls.
#pragma once

#include <asmvm/ascendc/cube/fixpipe.h>
#include <asmvm/ascendc/cube/loads.h>
#include <asmvm/ascendc/cube/mmad.h>
