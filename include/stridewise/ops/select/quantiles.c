/* Quantiles of rows. Many short rows are sorted side by side, one in each lane of a vector. Other
 * rows go one at a time through a selection. */
#include "interpolate_loops.h"
#include "position.h"
#include "selection.h"
#include "stridewise/exec/columns.h"
#include "stridewise/exec/copy.h"
#include "stridewise/exec/rows.h"
#include "stridewise/layout/plan.h"
#include "stridewise/ops/sort/loops.h"
#include "stridewise/runtime/memory.h"

enum {
    /* The longest row that is ever sorted side by side with others. */
    LONGEST_COLUMN = 1024,
    /* A batch of columns repays the planning of its copy, and stays in the second level of
     * cache. */
    COLUMN_BATCH_BYTES = 128 << 10,
    /* A shorter row is done before a team could share it out. */
    LEAST_SHARED_ITEMS = 1 << 15,
};

typedef struct {
    const sw_quantile_request *request;
    sw_coding coding;
    ptrdiff_t length, result_width;
    ptrdiff_t key_pitch;       /* between the lines of sorted columns */
    ptrdiff_t selection_bytes; /* of a row's scratch */
    atomic_bool has_all_nan, lacks_memory;
} quantile_job;

/* The keys around some quantiles, on their way to be interpolated together. */
typedef struct {
    _Alignas(SW_LINE_BYTES) int64_t lower[SW_MOST_INTERPOLATED], upper[SW_MOST_INTERPOLATED];
    double steps[SW_MOST_INTERPOLATED];
} neighbours;

static void interpolate(char *results, const void *lower, const void *upper, const double *steps,
                        ptrdiff_t count, const quantile_job *job) {
    sw_interpolate_loops()->interpolate(results, lower, upper, steps, count, &job->coding,
                                        job->request);
}

static void note_nans(quantile_job *job, ptrdiff_t nans) {
    if (nans == job->length && job->request->skips_nans && !job->has_all_nan)
        job->has_all_nan = true;
}

/* Side by side. */

/* The counts of NaN in some sorted columns. */
typedef struct {
    _Alignas(SW_LINE_BYTES) int64_t of_column[SW_MOST_INTERPOLATED]; /* as wide as keys */
    int16_t distinct[SW_MOST_INTERPOLATED + 1];
    int distinct_count;
} nan_counts;

SW_INLINE void list_distinct(nan_counts *nans, ptrdiff_t columns, ptrdiff_t most, ptrdiff_t width) {
    bool occurs[LONGEST_COLUMN + 1];
    memset(occurs, 0, (size_t)most + 1);
    for (ptrdiff_t c = 0; c < columns; c++) occurs[sw_get_word(nans->of_column, c, width)] = true;
    int found = 0;
    for (int count = 0; count <= most; found += occurs[count++])
        nans->distinct[found] = (int16_t)count;
    nans->distinct_count = found;
}

/* Each column has the position that goes with its count of NaN. */
SW_INLINE void pick_neighbours(neighbours *found, const char *keys, ptrdiff_t pitch,
                               ptrdiff_t columns, const sw_position *positions,
                               const nan_counts *nans, ptrdiff_t width) {
    for (ptrdiff_t c = 0; c < columns; c++) {
        const sw_position at = positions[sw_get_word(nans->of_column, c, width)];
        sw_set_word(found->lower, c, sw_get_word(keys + at.lower * pitch, c, width), width);
        sw_set_word(found->upper, c, sw_get_word(keys + at.upper * pitch, c, width), width);
        found->steps[c] = at.step;
    }
}

/* The batch's scratch holds its columns, sorted. */
static void read_off_columns(const sw_column_batch *batch, quantile_job *job) {
    const ptrdiff_t columns = batch->columns, pitch = job->key_pitch, width = job->coding.key_width;
    const char *keys = batch->scratch;
    nan_counts nans;
    const ptrdiff_t most_nans =
        sw_key_loops_for(&job->coding)
            ->count_column_nans(nans.of_column, keys, pitch, job->length, columns, &job->coding);
    note_nans(job, most_nans);
    if (most_nans) SW_WITH_WIDTH(width, list_distinct, &nans, columns, most_nans);
    for (ptrdiff_t i = 0; i < job->request->count; i++) {
        neighbours found;
        const void *lower = found.lower, *upper = found.upper;
        if (most_nans) {
            sw_position positions[LONGEST_COLUMN + 1];
            for (const int16_t *count = nans.distinct; count < nans.distinct + nans.distinct_count;
                 count++)
                positions[*count] = sw_position_of(job->request, i, job->length, *count);
            SW_WITH_WIDTH(width, pick_neighbours, &found, keys, pitch, columns, positions, &nans);
        } else {
            const sw_position at = sw_position_of(job->request, i, job->length, 0);
            lower = keys + at.lower * pitch;
            upper = keys + at.upper * pitch;
            for (ptrdiff_t c = 0; c < columns; c++) found.steps[c] = at.step;
        }
        interpolate(batch->results + i * batch->result_pitch, lower, upper, found.steps, columns,
                    job);
    }
}

static void quantiles_of_columns(const sw_column_batch *batch, void *context) {
    quantile_job *job = context;
    sw_column_batch some = *batch;
    for (ptrdiff_t left = batch->columns; left; left -= some.columns) {
        some.columns = sw_min(left, SW_MOST_INTERPOLATED);
        sw_key_loops_for(&job->coding)
            ->sort_columns(some.scratch, job->key_pitch, some.items, some.item_pitch, job->length,
                           some.columns, &job->coding);
        read_off_columns(&some, job);
        some.items += some.columns * job->coding.item_width;
        some.results += some.columns * job->result_width;
    }
}

/* A network's work for each item grows with the row, and soon after the length of the sort's own
 * networks a quickselect does less. Each doubling of the quantiles costs that about as much
 * again. */
static bool suits_columns(const quantile_job *job, ptrdiff_t rows) {
    const ptrdiff_t network = sw_words(job->coding.key_width)->network_words;
    const ptrdiff_t longest = network * 3 / 2 * sw_bit_length((uint64_t)job->request->count);
    /* That network has 16 vectors. Fewer rows than this would leave most of their lanes empty. */
    const ptrdiff_t least_rows = sw_max(4, network / 32);
    return job->length <= sw_min(longest, LONGEST_COLUMN) && rows >= least_rows;
}

static sw_status by_columns(quantile_job *job, const sw_array *results, const sw_array *items,
                            int row_axes, ptrdiff_t rows) {
    const ptrdiff_t width = job->coding.key_width, quantiles = job->request->count;
    const ptrdiff_t lines = sw_round_up(job->length, SW_COLUMN_GROUP);
    const ptrdiff_t column_bytes = lines * width + quantiles * job->result_width;
    const ptrdiff_t columns = sw_min(rows, sw_round_up(COLUMN_BATCH_BYTES / column_bytes + 1, 64));
    job->key_pitch = sw_column_pitch(sw_min(columns, SW_MOST_INTERPOLATED) * width);
    const double per_byte = 0.015 * sw_bit_length((uint64_t)lines), per_result = 0.8;
    return sw_for_columns(&(sw_column_call){
        .items = items,
        .results = results,
        .column_axes = row_axes,
        .most_columns = columns,
        .scratch_bytes = lines * job->key_pitch,
        .nanoseconds_per_column =
            per_byte * (double)(lines * width) + per_result * (double)quantiles,
        .kernel = quantiles_of_columns,
        .context = job,
    });
}

/* One row at a time. */

/* Where the quantiles lie in a row that has some number of NaN. */
typedef struct {
    sw_position *positions;
    ptrdiff_t *ranks, nans;
} targets;

static ptrdiff_t target_bytes(ptrdiff_t quantiles) {
    return quantiles * (ptrdiff_t)(sizeof(sw_position) + 2 * sizeof(ptrdiff_t));
}

static targets targets_at(char *memory, ptrdiff_t quantiles) {
    return (targets){(sw_position *)memory, (ptrdiff_t *)((sw_position *)memory + quantiles), -1};
}

static sw_ranks aim(targets *at, const quantile_job *job, ptrdiff_t nans) {
    const ptrdiff_t count = job->request->count;
    if (at->nans != nans) {
        at->nans = nans;
        for (ptrdiff_t i = 0; i < count; i++) {
            at->positions[i] = sw_position_of(job->request, i, job->length, nans);
            at->ranks[2 * i] = at->positions[i].lower;
            at->ranks[2 * i + 1] = at->positions[i].upper;
        }
        if (count > 1) sw_words(sizeof *at->ranks)->sort(at->ranks, 2 * count, 0, 2 * count);
    }
    return (sw_ranks){at->ranks, 2 * count};
}

/* Returns the positions of the row's quantiles, whose keys are then known, or NULL if there is no
 * memory. Rows without NaN, which are the most, keep their own targets. */
static const sw_position *select_row(sw_selection *row, targets *plain, targets *with_nans,
                                     quantile_job *job) {
    if (sw_read_row(row, aim(plain, job, 0), true) != SW_OK) return NULL;
    const ptrdiff_t nans = row->nans.count;
    targets *at = nans ? with_nans : plain;
    const sw_ranks ranks = aim(at, job, nans);
    note_nans(job, nans);
    const bool answer_is_nan = ranks.rank[0] >= job->length - nans;
    return answer_is_nan || sw_place_ranks(row, ranks) == SW_OK ? at->positions : NULL;
}

static void quantiles_of_rows(const sw_batch *batch, void *context) {
    quantile_job *job = context;
    const ptrdiff_t count = job->request->count, width = job->coding.key_width;
    char *target_memory = batch->scratch + job->selection_bytes, *results = batch->data[1];
    targets plain = targets_at(target_memory, count);
    targets with_nans = targets_at(target_memory + target_bytes(count), count);
    sw_selection row;
    sw_selection_init(&row, batch, job->length, &job->coding, job->selection_bytes);
    neighbours found;
    ptrdiff_t waiting = 0;
    for (ptrdiff_t r = 0; r < batch->rows; r++, row.items += row.count * job->coding.item_width) {
        const sw_position *positions = select_row(&row, &plain, &with_nans, job);
        if (!positions) job->lacks_memory = true;
        for (ptrdiff_t i = 0; positions && i < count; i++) {
            sw_set_word(found.lower, waiting, sw_key_at_rank(&row, positions[i].lower), width);
            sw_set_word(found.upper, waiting, sw_key_at_rank(&row, positions[i].upper), width);
            found.steps[waiting++] = positions[i].step;
            if (waiting < SW_MOST_INTERPOLATED) continue;
            interpolate(results, found.lower, found.upper, found.steps, waiting, job);
            results += waiting * job->result_width;
            waiting = 0;
        }
        sw_end_selection(&row);
    }
    if (waiting) interpolate(results, found.lower, found.upper, found.steps, waiting, job);
}

/* The rows run along the first axis. */
static sw_status by_rows(quantile_job *job, const sw_array *results, const sw_array *items) {
    const ptrdiff_t count = job->request->count;
    job->selection_bytes =
        sw_round_up(sw_selection_bytes(job->length, 2 * count, &job->coding), SW_LINE_BYTES);
    const sw_status status = sw_for_batches(&(sw_batch_call){
        .operand = {{items, items->type, job->length, false},
                    {results, results->type, count, true}},
        .scratch_bytes = job->selection_bytes + 2 * target_bytes(count),
        .least_shared = LEAST_SHARED_ITEMS,
        .nanoseconds_per_row =
            sw_selection_nanoseconds(job->length, &job->coding) * sw_bit_length((uint64_t)count),
        .kernel = quantiles_of_rows,
        .context = job,
    });
    return job->lacks_memory ? SW_NO_MEMORY : status;
}

/* For rows over several axes that no single stride walks. */
static sw_status by_gathered_rows(quantile_job *job, const sw_array *results, const sw_array *items,
                                  int row_axes) {
    sw_array copy = *items, rows;
    copy.data = sw_allocate((size_t)(sw_items(items) * items->width));
    if (!copy.data) return SW_NO_MEMORY;
    sw_view_like(&rows, items, copy.data);
    sw_append_axis(&rows, job->length, items->width);
    ptrdiff_t stride = items->width;
    for (int a = 0; a < items->rank; stride *= items->shape[a++]) {
        copy.strides[a] = stride;
        if (a >= row_axes) sw_append_axis(&rows, items->shape[a], stride);
    }
    sw_copy(&copy, items);
    const sw_status status = by_rows(job, results, &rows);
    sw_free(copy.data);
    return status;
}

/* Views `items` with the axes of a row first, and returns how many those are. The order of a row's
 * items does not matter, so its axes are merged wherever any order allows. */
static int put_rows_first(sw_array *view, const sw_array *items, uint64_t axes) {
    sw_view_like(view, items, items->data);
    for (int a = 0; a < items->rank; a++)
        if (axes >> a & 1) sw_append_axis(view, items->shape[a], items->strides[a]);
    sw_plan row;
    sw_plan_init(&row, (const sw_array *[]){view}, 1);
    sw_view_like(view, items, row.data[0]);
    for (int a = 0; a < row.rank; a++)
        sw_append_axis(view, row.axis[a].size, row.axis[a].stride[0]);
    for (int a = 0; a < items->rank; a++)
        if (!(axes >> a & 1) && items->shape[a] > 1)
            sw_append_axis(view, items->shape[a], items->strides[a]);
    return row.rank;
}

sw_quantile_outcome sw_quantiles(const sw_array *results, const sw_array *items, uint64_t axes,
                                 const sw_quantile_request *request) {
    sw_array from;
    const int row_axes = put_rows_first(&from, items, axes);
    const ptrdiff_t rows = sw_items(results) / request->count;
    /* No machine has the memory for this, and sizes of scratch need not fear overflow. */
    if (sw_items(items) > PTRDIFF_MAX / 64) return (sw_quantile_outcome){SW_NO_MEMORY, false};
    quantile_job job = {.request = request,
                        .coding = sw_coding_of(items->type, false),
                        .length = sw_items(items) / rows,
                        .result_width = results->width};
    /* Every quantile of one integer is that integer. Floats have rules for NaN and -0.0. */
    if (job.length == 1 && !sw_is_float(items->type) && items->type != SW_TIME) {
        sw_copy(results, &from);
        return (sw_quantile_outcome){SW_OK, false};
    }
    sw_status status;
    if (suits_columns(&job, rows)) status = by_columns(&job, results, &from, row_axes, rows);
    else if (row_axes == 1) status = by_rows(&job, results, &from);
    else status = by_gathered_rows(&job, results, &from, row_axes);
    return (sw_quantile_outcome){status, job.has_all_nan};
}
