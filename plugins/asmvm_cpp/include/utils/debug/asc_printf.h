#pragma once

#include <asmvm/ascendc/printing.h>
