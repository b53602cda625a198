// A device function in a file of its own.
#include <pto/pto-inst.hpp>
using namespace pto;

AICORE void multiply(Tile<TileType::Vec, float, 1, 64>& row, float factor) { TMULS(row, row, factor); }
