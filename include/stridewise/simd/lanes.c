#include "lanes.h"

uint8_t sw_lane_orders[256][8], sw_block_orders[2][256][16];

/* Lists the units of `lanes` lanes: first those of the lanes outside the set, then the others. */
static void list_order(uint8_t *order, int set, int lanes, int units_per_lane) {
    for (int inside = 0; inside < 2; inside++)
        for (int unit = 0; unit < lanes * units_per_lane; unit++)
            if ((set >> unit / units_per_lane & 1) == inside) *order++ = (uint8_t)unit;
}

__attribute__((constructor)) static void list_orders(void) {
    for (int set = 0; set < 256; set++) list_order(sw_lane_orders[set], set, 8, 1);
    for (int width = 2; width <= 4; width *= 2)
        for (int set = 0; set < 1 << 16 / width; set++)
            list_order(sw_block_orders[width / 4][set], set, 16 / width, width);
}
