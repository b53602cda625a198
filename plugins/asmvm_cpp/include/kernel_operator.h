// Ascend C's basic API.
#pragma once

#include <asmvm/ascendc/allocators.h>
#include <asmvm/ascendc/atomics.h>
#include <asmvm/ascendc/copies.h>
#include <asmvm/ascendc/cube.h>
#include <asmvm/ascendc/polling.h>
#include <asmvm/ascendc/dumps.h>
#include <asmvm/ascendc/queues.h>
#include <asmvm/ascendc/registers.h>
#include <asmvm/ascendc/scalars.h>
#include <asmvm/ascendc/sync.h>
#include <asmvm/ascendc/system.h>
#include <asmvm/ascendc/tensor_lists.h>
#include <asmvm/ascendc/tiling.h>
#include <asmvm/ascendc/vectors.h>
#include <asmvm/ascendc/workspace.h>
