/* Runs teams on simulated cores, to show how a call would scale on a larger machine.
 *
 * The calling thread does every claim itself, and times it. Each member of the team has a clock,
 * and the next claim goes to the one whose clock is earliest. The simulated time is the real time
 * less what the team would have saved. Cores are ideal: they share no cache and no bandwidth.
 *
 * Only one thread may make calls while a simulation is on. */
#pragma once

#include "shares.h"
#include "team.h"

/* In nanoseconds. */
typedef struct {
    int64_t round_trip; /* handing an empty job to a spinning worker, and collecting it */
    int64_t per_member; /* what each member adds to the caller's part in that */
    int64_t wake_call;  /* the time that waking a worker takes from the waker */
    int64_t wake_delay; /* the time after that until the worker runs */
} sw_team_costs;

/* What a team did. The times are simulated, except for `work`, which is the sum of all claims. */
typedef struct {
    int64_t start, end, work, longest_claim, claims, members, woken;
} sw_phase;

enum { SW_MOST_RECORDED_PHASES = 256 };

/* NULL ends the simulation. */
void sw_simulate(const sw_team_costs *costs);

/* Returns the number of phases since it was last called, and points to the first of them. */
int sw_take_phases(const sw_phase **phases);

bool sw_simulating(void);

int64_t sw_simulated_now(void);
int sw_simulated_awake(void);
void sw_simulate_end_of_call(void);
void sw_simulate_team(sw_shares shares, sw_task *task, void *job);

/* For measuring the costs: the real time of an empty job on two threads, or -1 without a second
 * thread. `waits` says whether the caller waits for the worker to arrive. */
int64_t sw_time_empty_job(bool waits);
