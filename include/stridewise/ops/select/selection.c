/* A short row is encoded whole, and quickselect places the ranks. A long row is read only once,
 * after Floyd and Rivest: a sample shows between which two keys each rank must lie, and one pass
 * counts the keys below that bracket and keeps the few inside it. Quickselect then runs on those.
 * Should the sample have misled, the counts show it, and the row is treated as a short one. */
#include "selection.h"

#include <math.h>

#include "stridewise/ops/sort/parallel_quicksort.h"
#include "stridewise/ops/sort/piece.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum {
    /* A sample is drawn in groups of this many, so that their misses of the cache overlap. */
    DRAWN_AT_ONCE = 128,
    /* Brackets from this many hold a few thousandths of a row, which is little enough. */
    MOST_SAMPLED = 1 << 22,
    /* Keys are encoded this many bytes at a time, and sifted while the next are on their way. */
    CHUNK_BYTES = 4096,
    /* A thread gathers this much for a bracket before it takes room in the shared array. */
    PENDING_BYTES = 2048,
    /* Fewer keys than this are placed by one thread before a team could share them out. */
    LEAST_SHARED_KEYS = 1 << 16,
    /* Ranks this close would end in the same sorting network, so they are placed together. */
    NEAR_RANKS = 64,
};

/* A bracket reaches this many standard deviations to each side of a rank's place in the sample, so
 * that a few rows in ten thousand are missed. */
static const double DEVIATIONS = 3.5;
/* A bracket has room for this many times the keys that the sample leads one to expect. */
static const double ROOM_FACTOR = 1.75;

static bool is_short(ptrdiff_t count, const sw_coding *coding) {
    return count < sw_key_loops_for(coding)->least_sampled_items;
}

/* Puts the keys of these ranks in their places. The first of `keys` has rank `first`. */
static void quickselect(char *keys, ptrdiff_t width, ptrdiff_t first, ptrdiff_t count,
                        sw_ranks ranks, int team) {
    const ptrdiff_t *rank = ranks.rank;
    if (!ranks.count) return;
    ptrdiff_t begin = ranks.count / 2, end = begin + 1;
    while (begin && rank[begin] - rank[begin - 1] <= NEAR_RANKS) begin--;
    while (end < ranks.count && rank[end] - rank[end - 1] <= NEAR_RANKS) end++;
    const ptrdiff_t from = rank[begin] - first, to = rank[end - 1] + 1 - first;
    sw_sort_words(keys, width, count, from, to, count >= LEAST_SHARED_KEYS ? team : 1);
    quickselect(keys, width, first, from, (sw_ranks){rank, begin}, team);
    quickselect(keys + to * width, width, first + to, count - to,
                (sw_ranks){rank + end, ranks.count - end}, team);
}

/* Passes over the row. */

typedef struct {
    sw_selection *row;
    _Atomic ptrdiff_t nan_count;
    _Atomic int64_t nan_key;
} pass_job;

static void add_nans(sw_nans *sum, sw_nans more) {
    *sum = (sw_nans){sum->count + more.count, sw_max(sum->key, more.key)};
}

static void publish_nans(pass_job *job, sw_nans nans) {
    if (!nans.count) return;
    job->nan_count += nans.count;
    int64_t seen = job->nan_key;
    while (seen < nans.key && !atomic_compare_exchange_weak(&job->nan_key, &seen, nans.key)) {
    }
}

static ptrdiff_t chunk_items(const sw_coding *coding) { return CHUNK_BYTES / coding->key_width; }

static sw_nans encode_chunk(void *keys, const sw_selection *row, ptrdiff_t first, ptrdiff_t count) {
    return sw_key_loops_for(row->coding)
        ->encode(keys, row->items + first * row->coding->item_width, count, row->coding);
}

/* Runs a task over the chunks of the row, and notes the NaN that it met. */
static void pass_over(sw_selection *row, sw_task *task) {
    pass_job job = {row, 0, INT64_MIN};
    sw_parallel(row->team, sw_ceil_div(row->count, chunk_items(row->coding)), task, &job);
    row->nans = (sw_nans){job.nan_count, job.nan_key};
}

static void encode_chunks(void *argument, ptrdiff_t chunk, ptrdiff_t end, int worker) {
    pass_job *job = argument;
    const sw_selection *row = job->row;
    const ptrdiff_t size = chunk_items(row->coding);
    sw_nans nans = {0, INT64_MIN};
    for (; chunk < end; chunk++)
        add_nans(&nans, encode_chunk(row->bracket[0].keys + chunk * CHUNK_BYTES, row, chunk * size,
                                     sw_min(size, row->count - chunk * size)));
    publish_nans(job, nans);
}

static void open_bracket(sw_bracket *bracket, char *keys, ptrdiff_t room, ptrdiff_t between) {
    bracket->keys = keys;
    bracket->room = room;
    atomic_init(&bracket->below, 0);
    atomic_init(&bracket->at_low, 0);
    atomic_init(&bracket->between, between);
    atomic_init(&bracket->at_high, 0);
}

static ptrdiff_t bytes_for_keys(ptrdiff_t count, const sw_coding *coding) {
    return count * coding->key_width + SW_LINE_BYTES;
}

/* Makes one bracket that keeps every key. */
static sw_status keep_whole_row(sw_selection *row) {
    const ptrdiff_t bytes = bytes_for_keys(row->count, row->coding);
    char *keys = row->scratch;
    if (bytes > row->scratch_bytes && !(keys = row->allocated = sw_allocate((size_t)bytes)))
        return SW_NO_MEMORY;
    row->brackets = 1;
    open_bracket(row->bracket, keys, row->count, row->count);
    if (row->team == 1 && is_short(row->count, row->coding))
        row->nans = encode_chunk(keys, row, 0, row->count);
    else pass_over(row, encode_chunks);
    return SW_OK;
}

/* What one thread has found for a bracket, and not yet added to it. */
typedef struct {
    _Alignas(SW_LINE_BYTES) char keys[PENDING_BYTES + CHUNK_BYTES + SW_LINE_BYTES];
    ptrdiff_t count, below, at_low, at_high;
} pending_keys;

/* Counts the pending keys that are at an end of the bracket, and hands it the others. */
static void flush(sw_bracket *bracket, pending_keys *pending, const sw_coding *coding) {
    const int64_t low = bracket->low, high = bracket->high;
    const bool has_inside = (uint64_t)high - (uint64_t)low > 1;
    sw_sifted sifted = {pending->count, 0};
    if (low < high)
        sifted = sw_key_loops_for(coding)->sift(pending->keys, pending->keys, pending->count,
                                                low + 1, high - has_inside);
    if (!has_inside) sifted.inside = 0;
    pending->at_low += sifted.below;
    pending->at_high += pending->count - sifted.below - sifted.inside;
    pending->count = 0;
    if (!sifted.inside) return;
    const ptrdiff_t place = atomic_fetch_add(&bracket->between, sifted.inside);
    if (place + sifted.inside <= bracket->room)
        memcpy(bracket->keys + place * coding->key_width, pending->keys,
               (size_t)(sifted.inside * coding->key_width));
}

static void sift_chunks(void *argument, ptrdiff_t chunk, ptrdiff_t end, int worker) {
    pass_job *job = argument;
    sw_selection *row = job->row;
    const sw_coding *coding = row->coding;
    const ptrdiff_t size = chunk_items(coding);
    const int brackets = row->brackets;
    _Alignas(SW_LINE_BYTES) char keys[CHUNK_BYTES];
    pending_keys pending[SW_MOST_BRACKETS];
    for (pending_keys *own = pending; own < pending + brackets; own++)
        own->count = own->below = own->at_low = own->at_high = 0;
    sw_nans nans = {0, INT64_MIN};
    for (; chunk < end; chunk++) {
        const ptrdiff_t count = sw_min(size, row->count - chunk * size);
        add_nans(&nans, encode_chunk(keys, row, chunk * size, count));
        for (int b = 0; b < brackets; b++) {
            pending_keys *own = &pending[b];
            const sw_sifted sifted =
                sw_key_loops_for(coding)->sift(own->keys + own->count * coding->key_width, keys,
                                               count, row->bracket[b].low, row->bracket[b].high);
            own->below += sifted.below;
            own->count += sifted.inside;
            if (own->count * coding->key_width > PENDING_BYTES)
                flush(&row->bracket[b], own, coding);
        }
    }
    for (int b = 0; b < brackets; b++) {
        flush(&row->bracket[b], &pending[b], coding);
        row->bracket[b].below += pending[b].below;
        row->bracket[b].at_low += pending[b].at_low;
        row->bracket[b].at_high += pending[b].at_high;
    }
    publish_nans(job, nans);
}

/* Brackets from a sample. */

/* A bracket narrows with the square root of the sample, so the best sample grows as the row to the
 * power 2/3. Drawing it then costs about as much as selecting among the keys that brackets keep. */
static ptrdiff_t sample_size(ptrdiff_t count, ptrdiff_t ranks) {
    const int bits = 2 * sw_bit_length((uint64_t)count) / 3 - (ranks > 4 ? 1 : 2);
    return sw_clamp((ptrdiff_t)1 << bits, DRAWN_AT_ONCE, MOST_SAMPLED);
}

/* How far a rank's place in a sample may stray, if this share of the items lies below the rank. */
static ptrdiff_t margin(ptrdiff_t sampled, double share) {
    return (ptrdiff_t)(DEVIATIONS * sqrt((double)sampled * share * (1 - share)) + DEVIATIONS);
}

/* The room for a bracket that spans `span` steps of the sample. */
static ptrdiff_t room_for(ptrdiff_t span, ptrdiff_t count, ptrdiff_t sampled) {
    return (ptrdiff_t)(ROOM_FACTOR * ((double)span + 2 * DEVIATIONS) * (double)(count / sampled));
}

ptrdiff_t sw_selection_bytes(ptrdiff_t count, ptrdiff_t ranks, const sw_coding *coding) {
    if (is_short(count, coding)) return bytes_for_keys(count, coding);
    const ptrdiff_t sampled = sample_size(count, ranks);
    const ptrdiff_t widest = room_for(2 * margin(sampled, 0.5) + 1, count, sampled);
    return bytes_for_keys(sw_min(count, sw_min(ranks, SW_MOST_BRACKETS) * widest), coding);
}

double sw_selection_nanoseconds(ptrdiff_t count, const sw_coding *coding) {
    const double per_byte = is_short(count, coding) ? 0.07 : 0.035, per_row = 60;
    return per_row + per_byte * (double)count * (double)coding->key_width;
}

SW_INLINE void draw(char *drawn, const sw_selection *row, ptrdiff_t first, ptrdiff_t width) {
    for (int i = 0; i < DRAWN_AT_ONCE; i++)
        sw_copy_item(drawn + i * width,
                     row->items + sw_sample_position((int)first + i, row->count) * width, width);
}

static void draw_groups(void *argument, ptrdiff_t group, ptrdiff_t end, int worker) {
    pass_job *job = argument;
    const sw_selection *row = job->row;
    const sw_coding *coding = row->coding;
    _Alignas(SW_LINE_BYTES) char drawn[DRAWN_AT_ONCE * sizeof(int64_t)];
    sw_nans nans = {0, INT64_MIN};
    for (ptrdiff_t first = group * DRAWN_AT_ONCE; group < end; group++, first += DRAWN_AT_ONCE) {
        SW_WITH_WIDTH(coding->item_width, draw, drawn, row, first);
        char *keys = row->scratch + first * coding->key_width;
        add_nans(&nans, sw_key_loops_for(coding)->encode(keys, drawn, DRAWN_AT_ONCE, coding));
    }
    publish_nans(job, nans);
}

/* Lists the first and the last place of each bracket in a sample, of which `ranked` keys count.
 * Places beyond the sample's ends stand for the least and the greatest key. Returns how many
 * brackets there are, or 0 if they are too many. */
static int list_edges(ptrdiff_t *edges, sw_ranks ranks, ptrdiff_t count, ptrdiff_t ranked) {
    int brackets = 0;
    for (ptrdiff_t i = 0; i < ranks.count; i++) {
        const double share = ((double)ranks.rank[i] + 0.5) / (double)count;
        const ptrdiff_t place = (ptrdiff_t)(share * (double)ranked), reach = margin(ranked, share);
        const ptrdiff_t first = sw_max(place - reach, -1), last = sw_min(place + reach, ranked);
        if (brackets && first <= edges[2 * brackets - 1]) {
            edges[2 * brackets - 1] = sw_max(edges[2 * brackets - 1], last);
            continue;
        }
        if (brackets == SW_MOST_BRACKETS) return 0;
        edges[2 * brackets] = first;
        edges[2 * brackets++ + 1] = last;
    }
    return brackets;
}

/* Shares out the scratch among the brackets. Returns false if it is too small for them. */
static bool make_room(sw_selection *row, const ptrdiff_t *edges, ptrdiff_t sampled) {
    ptrdiff_t used = 0;
    for (int b = 0; b < row->brackets; b++) {
        const ptrdiff_t room = room_for(edges[2 * b + 1] - edges[2 * b], row->count, sampled);
        open_bracket(&row->bracket[b], row->scratch + used * row->coding->key_width, room, 0);
        used += room;
    }
    return row->brackets && bytes_for_keys(used, row->coding) <= row->scratch_bytes;
}

/* Returns false if brackets would keep so much of the row that it is better kept whole. */
static bool choose_brackets(sw_selection *row, sw_ranks ranks, bool skips_nans) {
    const sw_coding *coding = row->coding;
    const ptrdiff_t sampled = sample_size(row->count, ranks.count);
    ptrdiff_t edges[2 * SW_MOST_BRACKETS];
    row->brackets = list_edges(edges, ranks, row->count, sampled);
    if (!make_room(row, edges, sampled)) return false;

    pass_job job = {row, 0, INT64_MIN};
    sw_parallel(row->team, sampled / DRAWN_AT_ONCE, draw_groups, &job);
    const ptrdiff_t ranked = skips_nans ? sampled - job.nan_count : sampled;
    if (ranked < sampled) {
        row->brackets = list_edges(edges, ranks, row->count, ranked);
        if (!make_room(row, edges, sampled)) return false;
    }
    const int count = 2 * row->brackets;
    const int before = edges[0] < 0, after = edges[count - 1] == ranked;
    quickselect(row->scratch, coding->key_width, 0, sampled,
                (sw_ranks){edges + before, count - before - after}, row->team);
    const int64_t greatest = skips_nans ? coding->last_number : sw_greatest_key(coding);
    for (int b = 0; b < row->brackets; b++) {
        const ptrdiff_t first = edges[2 * b], last = edges[2 * b + 1];
        row->bracket[b].low = first < 0 ? ~sw_greatest_key(coding)
                                        : sw_get_word(row->scratch, first, coding->key_width);
        row->bracket[b].high =
            last == ranked ? greatest : sw_get_word(row->scratch, last, coding->key_width);
    }
    return true;
}

void sw_selection_init(sw_selection *row, const sw_batch *batch, ptrdiff_t count,
                       const sw_coding *coding, ptrdiff_t scratch_bytes) {
    row->items = batch->data[0];
    row->count = count;
    row->coding = coding;
    row->team = batch->team;
    row->scratch = batch->scratch;
    row->scratch_bytes = scratch_bytes;
}

sw_status sw_read_row(sw_selection *row, sw_ranks ranks, bool skips_nans) {
    row->allocated = NULL;
    if (is_short(row->count, row->coding) || !choose_brackets(row, ranks, skips_nans))
        return keep_whole_row(row);
    pass_over(row, sift_chunks);
    return SW_OK;
}

/* Ranks in brackets. */

/* The rank of the first key that a bracket keeps. */
static ptrdiff_t first_kept(const sw_bracket *bracket) { return bracket->below + bracket->at_low; }

/* The bracket that can tell the key of this rank, or NULL. */
static const sw_bracket *bracket_of(const sw_selection *row, ptrdiff_t rank) {
    for (const sw_bracket *bracket = row->bracket; bracket < row->bracket + row->brackets;
         bracket++)
        if (bracket->between <= bracket->room && rank >= bracket->below &&
            rank < first_kept(bracket) + bracket->between + bracket->at_high)
            return bracket;
    return NULL;
}

typedef struct {
    const sw_selection *row;
    sw_ranks ranks;
    int team; /* for each bracket */
} placing_job;

static void place_in_brackets(void *argument, ptrdiff_t b, ptrdiff_t end, int worker) {
    const placing_job *job = argument;
    const ptrdiff_t *begin = job->ranks.rank, *const last = begin + job->ranks.count;
    for (const sw_bracket *bracket = job->row->bracket + b; b < end; b++, bracket++) {
        const ptrdiff_t first = first_kept(bracket), count = bracket->between;
        while (begin < last && *begin < first) begin++;
        const ptrdiff_t *next = begin;
        while (next < last && *next < first + count) next++;
        if (count <= bracket->room)
            quickselect(bracket->keys, job->row->coding->key_width, first, count,
                        (sw_ranks){begin, next - begin}, job->team);
    }
}

sw_status sw_place_ranks(sw_selection *row, sw_ranks ranks) {
    for (ptrdiff_t i = 0; i < ranks.count; i++) {
        if (bracket_of(row, ranks.rank[i])) continue;
        const sw_status status = keep_whole_row(row);
        if (status != SW_OK) return status;
    }
    /* Threads share a quickselect less well than they take one each. */
    if (row->brackets == 1) place_in_brackets(&(placing_job){row, ranks, row->team}, 0, 1, 0);
    else sw_parallel(row->team, row->brackets, place_in_brackets, &(placing_job){row, ranks, 1});
    return SW_OK;
}

int64_t sw_key_at_rank(const sw_selection *row, ptrdiff_t rank) {
    if (row->nans.count && rank == row->count - 1) return row->nans.key;
    const sw_bracket *bracket = bracket_of(row, rank);
    if (!bracket) return row->nans.key; /* only if the items have changed */
    const ptrdiff_t place = rank - first_kept(bracket);
    if (place < 0) return bracket->low;
    if (place >= bracket->between) return bracket->high;
    return sw_get_word(bracket->keys, place, row->coding->key_width);
}

void sw_end_selection(sw_selection *row) {
    if (row->allocated) sw_free(row->allocated);
}
