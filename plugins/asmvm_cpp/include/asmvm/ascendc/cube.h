#pragma once

#include <asmvm/ascendc/tensors.h>
