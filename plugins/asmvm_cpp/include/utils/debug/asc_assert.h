#pragma once

#include <asmvm/ascendc/dumps.h>
