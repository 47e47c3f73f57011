#include "../core/parallel.h"
#include "loops.h"
#include "reduce.h"

static const double NANOSECONDS_PER_RUN = 4, NANOSECONDS_PER_BYTE = 0.02;

typedef struct {
    char *dst;
    const char *src;
    const sw_sum_loops *loops;
    ptrdiff_t width, inner, stretches;
    const sw_runs *runs;
} runs_job;

static void sum_numbers(const runs_job *job, char *sum, const char *src, ptrdiff_t length) {
    const ptrdiff_t most = SW_STAGE_BYTES / job->width;
    char part[8], error[8];
    if (length <= most) job->loops->rows(sum, (sw_block){.data = (char *)src}, 1, length);
    for (ptrdiff_t done = 0; length > most && done < length; done += most) {
        job->loops->rows(part, (sw_block){.data = (char *)src + done * job->width}, 1,
                         sw_min(most, length - done));
        job->loops->columns(sum, error, (sw_block){.data = part}, 1, 1, !done);
    }
}

/* A unit of work is the runs from one mark to the next, in one row. */
static void sum_stretches(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const runs_job *job = argument;
    const sw_runs *runs = job->runs;
    const ptrdiff_t bytes = job->inner * job->width;
    for (ptrdiff_t unit = begin; unit < end; unit++) {
        ptrdiff_t row = unit / job->stretches, mark = unit % job->stretches,
                  position = runs->marks[mark];
        ptrdiff_t last = sw_min((mark + 1) * SW_RUNS_PER_MARK, runs->count);
        for (ptrdiff_t i = mark * SW_RUNS_PER_MARK; i < last; i++) {
            ptrdiff_t length = ((const volatile int64_t *)runs->lengths)[i];
            length = sw_clamp(length, 0, runs->marks[mark + 1] - position);
            char *sum = job->dst + (row * runs->count + i) * bytes;
            char *src = (char *)job->src + (row * runs->total + position) * bytes;
            if (job->inner == 1) sum_numbers(job, sum, src, length);
            else
                job->loops->columns(sum, NULL, (sw_block){src, bytes, false}, length, job->inner,
                                    true);
            position += length;
        }
    }
}

void sw_sum_runs(char *dst, const char *src, sw_type type, ptrdiff_t rows, ptrdiff_t inner,
                 const sw_runs *runs) {
    runs_job job = {dst,
                    src,
                    sw_loops.reduce->of_type[type],
                    sw_width(type),
                    inner,
                    sw_ceil_div(runs->count, SW_RUNS_PER_MARK),
                    runs};
    double per_row = NANOSECONDS_PER_RUN * (double)runs->count +
                     NANOSECONDS_PER_BYTE * (double)runs->total * (double)(inner * job.width);
    sw_parallel(sw_team_for((double)rows * per_row), inner ? rows * job.stretches : 0,
                sum_stretches, &job);
}
