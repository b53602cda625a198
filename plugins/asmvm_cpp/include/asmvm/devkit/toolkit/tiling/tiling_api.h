// Where an installed toolkit has this header of the checkout.
#include <adv_api/tiling_api.h>
