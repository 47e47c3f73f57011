#include "lanes.h"

uint8_t sw_lane_orders[256][8];

__attribute__((constructor)) static void list_lane_orders(void) {
    for (int set = 0; set < 256; set++) {
        int outside = 0, inside = 8 - __builtin_popcount((unsigned)set);
        for (uint8_t lane = 0; lane < 8; lane++)
            sw_lane_orders[set][set >> lane & 1 ? inside++ : outside++] = lane;
    }
}
