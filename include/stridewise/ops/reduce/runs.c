#include "reduce.h"
#include "stridewise/runtime/team.h"

static const double NANOSECONDS_PER_RUN = 4, NANOSECONDS_PER_BYTE = 0.02;

typedef struct {
    char *dst;
    const char *src;
    sw_type type;
    ptrdiff_t width, inner, stretches;
    const sw_runs *runs;
} runs_job;

/* A unit of work is the runs from one mark to the next, in one row. */
static void sum_stretches(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const runs_job *job = argument;
    const sw_runs *runs = job->runs;
    const ptrdiff_t bytes = job->inner * job->width;
    for (ptrdiff_t unit = begin; unit < end; unit++) {
        ptrdiff_t row = unit / job->stretches, mark = unit % job->stretches,
                  first = mark * SW_RUNS_PER_MARK;
        sw_sum_blocks(job->dst + (row * runs->count + first) * bytes,
                      job->src + (row * runs->total + runs->marks[mark]) * bytes, job->type,
                      job->inner, runs->lengths + first,
                      sw_min(SW_RUNS_PER_MARK, runs->count - first),
                      runs->marks[mark + 1] - runs->marks[mark]);
    }
}

void sw_sum_runs(char *dst, const char *src, sw_type type, ptrdiff_t rows, ptrdiff_t inner,
                 const sw_runs *runs) {
    runs_job job = {
        dst, src, type, sw_width(type), inner, sw_ceil_div(runs->count, SW_RUNS_PER_MARK), runs};
    double per_row = NANOSECONDS_PER_RUN * (double)runs->count +
                     NANOSECONDS_PER_BYTE * (double)runs->total * (double)(inner * job.width);
    sw_parallel(sw_team_for((double)rows * per_row), inner ? rows * job.stretches : 0,
                sum_stretches, &job);
}
