/* Decides whether threads are worth using right now. They are not when a short job would have to
 * wake them, nor while the machine is so busy that a team waits for a member without a core. */
#pragma once

#include "system.h"

/* Starting and joining a team of spinning workers costs a good part of this. */
enum { SW_LEAST_TEAM_NANOSECONDS = 8000 };

bool sw_pacing_allows(double nanoseconds);

/* Tells of a team that began at `start` and has just finished what would take one thread `alone`.
 * Only the thread that holds the team may call this. */
void sw_pacing_record(int64_t start, double alone);
