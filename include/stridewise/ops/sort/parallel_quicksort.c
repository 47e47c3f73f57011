/* Rounds of partitioning make enough pieces for every thread. While pieces are few, each is cut
 * into chunks that are partitioned apart; the words on the wrong side are then swapped. */
#include "parallel_quicksort.h"

#include "piece.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum {
    /* More pieces than threads even out their sizes. */
    PIECES_PER_THREAD = 16,
    /* Likewise for the chunks that are partitioned in one round, if each is still worth a claim. */
    CHUNKS_PER_THREAD = 4,
    LEAST_CHUNK_BYTES = 32 << 10,
    /* A smaller piece is sorted in about the time that another round takes to start. */
    LEAST_PIECE_BYTES = 48 << 10,
    /* Pivots that miss the middle leave more pieces than were planned, but seldom this many
     * times. */
    SPARE_PIECES_FACTOR = 4,
    /* Chunks start on cache lines, if the piece does. */
    CHUNK_ALIGNMENT = 32,
};

typedef struct {
    char *words;
    sw_piece piece;
    int64_t pivot;
    int first_chunk, chunks;
} part;

typedef struct {
    int part;
    ptrdiff_t begin, end, lesser;
} chunk;

typedef struct {
    const sw_word_loops *loops;
    ptrdiff_t width;
    int parts, most_parts, chunks;
    part *part;
    chunk *chunk;
} sort_job;

static void choose_pivot(const sort_job *job, part *p) {
    p->pivot = sw_piece_pivot(&p->piece, job->loops->median(p->words, p->piece.count));
}

/* The chunks of a piece must agree on its pivot before any of them moves a word. */
static void choose_shared_pivots(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const sort_job *job = argument;
    for (part *p = job->part + begin; p < job->part + end; p++)
        if (p->chunks > 1) choose_pivot(job, p);
}

static void partition_chunk(const sort_job *job, ptrdiff_t c) {
    chunk *own = &job->chunk[c];
    const part *p = &job->part[own->part];
    own->lesser =
        job->loops->partition(p->words + own->begin * job->width, own->end - own->begin, p->pivot);
}

static void partition_chunks(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const sort_job *job = argument;
    for (ptrdiff_t c = begin; c < end; c++) {
        part *p = &job->part[job->chunk[c].part];
        if (p->chunks == 1) choose_pivot(job, p);
        partition_chunk(job, c);
    }
}

static ptrdiff_t lesser_words(const sort_job *job, const part *p) {
    ptrdiff_t lesser = 0;
    for (int c = p->first_chunk; c < p->first_chunk + p->chunks; c++)
        lesser += job->chunk[c].lesser;
    return lesser;
}

typedef struct {
    ptrdiff_t begin, count;
} span;

/* A chunk's greater words that lie before `border`, or its lesser words that lie after it. */
static span strays(const sort_job *job, int c, ptrdiff_t border, bool before) {
    ptrdiff_t middle = job->chunk[c].begin + job->chunk[c].lesser;
    ptrdiff_t begin = before ? middle : sw_max(job->chunk[c].begin, border);
    ptrdiff_t end = before ? sw_min(job->chunk[c].end, border) : middle;
    return (span){begin, sw_max(0, end - begin)};
}

/* The strays on one side, from the nth to the end of its chunk. */
static span strays_from(const sort_job *job, const part *p, ptrdiff_t border, bool before,
                        ptrdiff_t nth) {
    for (int c = p->first_chunk;; c++) {
        span found = strays(job, c, border, before);
        if (nth < found.count) return (span){found.begin + nth, found.count - nth};
        nth -= found.count;
    }
}

static void swap_bytes(char *restrict a, char *restrict b, ptrdiff_t bytes) {
    for (ptrdiff_t i = 0; i < bytes; i++) {
        char held = a[i];
        a[i] = b[i];
        b[i] = held;
    }
}

static void swap_strays(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const sort_job *job = argument;
    for (ptrdiff_t c = begin; c < end; c++) {
        const part *p = &job->part[job->chunk[c].part];
        ptrdiff_t border = lesser_words(job, p), total = 0, share = c - p->first_chunk;
        for (int i = 0; i < p->chunks; i++)
            total += strays(job, p->first_chunk + i, border, true).count;
        ptrdiff_t nth = sw_part_start(total, p->chunks, share);
        for (ptrdiff_t last = sw_part_start(total, p->chunks, share + 1); nth < last;) {
            span a = strays_from(job, p, border, true, nth),
                 b = strays_from(job, p, border, false, nth);
            ptrdiff_t count = sw_min(last - nth, sw_min(a.count, b.count));
            swap_bytes(p->words + a.begin * job->width, p->words + b.begin * job->width,
                       count * job->width);
            nth += count;
        }
    }
}

static ptrdiff_t chunk_start(const part *p, int i) {
    ptrdiff_t start = sw_part_start(p->piece.count, p->chunks, i);
    return i == p->chunks ? start : start - start % CHUNK_ALIGNMENT;
}

/* Lists the chunks of the pieces above `goal`. Returns whether any piece has several. */
static bool plan_round(sort_job *job, ptrdiff_t goal, int team) {
    ptrdiff_t total = 0;
    int cuts = 0;
    for (part *p = job->part; p < job->part + job->parts; p++) {
        p->chunks = p->piece.count > goal && sw_piece_needs_work(&p->piece) &&
                    job->parts + cuts < job->most_parts;
        cuts += p->chunks;
        total += p->chunks * p->piece.count;
    }
    const ptrdiff_t sharers =
        team * sw_clamp(total * job->width / team / LEAST_CHUNK_BYTES, 1, CHUNKS_PER_THREAD);
    job->chunks = 0;
    for (part *p = job->part; p < job->part + job->parts; p++) {
        if (!p->chunks) continue;
        p->chunks = (int)sw_max(1, cuts >= 2 * team ? 1 : p->piece.count * sharers / total);
        p->first_chunk = job->chunks;
        for (int i = 0; i < p->chunks; i++, job->chunks++) {
            job->chunk[job->chunks].part = (int)(p - job->part);
            job->chunk[job->chunks].begin = chunk_start(p, i);
            job->chunk[job->chunks].end = chunk_start(p, i + 1);
        }
    }
    return job->chunks > cuts;
}

/* Pieces stay in the order of memory, so that each thread's share stays in its own cache. */
static void cut_pieces(sort_job *job) {
    int parts = job->parts;
    for (int i = 0; i < parts; i++) job->parts += job->part[i].chunks > 0;
    for (int i = parts - 1, place = job->parts; i >= 0; i--) {
        part right = job->part[i], left = right;
        if (right.chunks) {
            left.piece = sw_piece_cut(&right.piece, lesser_words(job, &right), right.pivot);
            right.words += left.piece.count * job->width;
        }
        job->part[--place] = right;
        if (right.chunks) job->part[--place] = left;
    }
}

static void sort_pieces(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    const sort_job *job = argument;
    for (const part *p = job->part + begin; p < job->part + end; p++)
        if (sw_piece_needs_work(&p->piece))
            job->loops->sort(p->words, p->piece.count, p->piece.from, p->piece.to);
}

/* Starts a job on one piece. Returns false if the piece is for one thread, or there is no
 * memory. */
static bool start_job(sort_job *job, void *words, ptrdiff_t width, sw_piece piece, int team) {
    if (team == 1) return false;
    const int most_parts = team * PIECES_PER_THREAD * SPARE_PIECES_FACTOR;
    *job = (sort_job){sw_words(width), width, .parts = 1, .most_parts = most_parts};
    job->part = sw_allocate((size_t)most_parts * sizeof(part) +
                            (size_t)(most_parts + team * CHUNKS_PER_THREAD) * sizeof(chunk));
    if (!job->part) return false;
    job->chunk = (chunk *)(job->part + most_parts);
    job->part[0] = (part){.words = words, .piece = piece};
    return true;
}

/* Each thread should have at least one piece of a useful size. */
static int team_within(int team, ptrdiff_t bytes) {
    return (int)sw_clamp(bytes / (LEAST_PIECE_BYTES / 2), 1, team);
}

void sw_sort_words(void *words, ptrdiff_t width, ptrdiff_t count, ptrdiff_t from, ptrdiff_t to,
                   int team) {
    sort_job job;
    if (team > 1) team = team_within(team, count * width);
    if (!start_job(&job, words, width, sw_whole_piece(count, from, to, width), team)) {
        sw_words(width)->sort(words, count, from, to);
        return;
    }
    /* With half to spare, pieces near their due size all end in the same round. */
    const ptrdiff_t goal =
        sw_max(count / (team * PIECES_PER_THREAD) * 3 / 2, LEAST_PIECE_BYTES / width);
    for (;;) {
        const bool shared = plan_round(&job, goal, team);
        if (!job.chunks) break;
        if (shared)
            sw_parallel((int)sw_min(team, job.parts), job.parts, choose_shared_pivots, &job);
        sw_parallel(team, job.chunks, partition_chunks, &job);
        if (shared) sw_parallel(team, job.chunks, swap_strays, &job);
        cut_pieces(&job);
    }
    sw_parallel(team, job.parts, sort_pieces, &job);
    sw_free(job.part);
}

static void partition_at_pivot(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    for (ptrdiff_t c = begin; c < end; c++) partition_chunk(argument, c);
}

ptrdiff_t sw_partition_words(void *words, ptrdiff_t width, ptrdiff_t count, int64_t pivot,
                             int team) {
    sort_job job;
    if (team > 1) team = team_within(team, count * width);
    if (!start_job(&job, words, width, sw_whole_piece(count, 0, count, width), team))
        return sw_words(width)->partition(words, count, pivot);
    plan_round(&job, 0, team);
    job.part->pivot = pivot;
    sw_parallel(team, job.chunks, partition_at_pivot, &job);
    sw_parallel(team, job.chunks, swap_strays, &job);
    const ptrdiff_t lesser = lesser_words(&job, job.part);
    sw_free(job.part);
    return lesser;
}
