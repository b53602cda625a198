// Where an installed toolkit has this header of the checkout.
#include <adv_api/matmul/matmul_intf.h>
