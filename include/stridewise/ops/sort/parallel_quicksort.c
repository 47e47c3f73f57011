/* Rounds of partitioning make enough pieces for every thread. While pieces are few, each is cut
 * into chunks that are partitioned apart; the words on the wrong side are then swapped. */
#include "parallel_quicksort.h"

#include "piece.h"
#include "stridewise/runtime/team.h"

enum {
    /* More pieces than threads even out their sizes. */
    PIECES_PER_THREAD = 8,
    /* A smaller piece is sorted in about the time that another round takes to start. */
    LEAST_PIECE_BYTES = 48 << 10,
    MOST_PIECES = 256,
    MOST_SHARERS = 128,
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
    const sw_word_loops *loops;
    ptrdiff_t width;
    int parts, chunks;
    part part[MOST_PIECES];
    struct {
        int part;
        ptrdiff_t begin, end, lesser;
    } chunk[MOST_PIECES + MOST_SHARERS];
} sort_job;

static void choose_pivot(const sort_job *job, part *p) {
    p->pivot = sw_piece_pivot(&p->piece, job->loops->median(p->words, p->piece.count));
}

static void partition_chunks(void *argument, ptrdiff_t begin, ptrdiff_t end, int worker) {
    sort_job *job = argument;
    for (ptrdiff_t c = begin; c < end; c++) {
        part *p = &job->part[job->chunk[c].part];
        if (p->chunks == 1) choose_pivot(job, p);
        job->chunk[c].lesser =
            job->loops->partition(p->words + job->chunk[c].begin * job->width,
                                  job->chunk[c].end - job->chunk[c].begin, p->pivot);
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
static bool plan_round(sort_job *job, ptrdiff_t goal, int sharers) {
    ptrdiff_t total = 0;
    int cuts = 0;
    for (part *p = job->part; p < job->part + job->parts; p++) {
        p->chunks = p->piece.count > goal && sw_piece_needs_work(&p->piece) &&
                    job->parts + cuts < MOST_PIECES;
        cuts += p->chunks;
        total += p->chunks * p->piece.count;
    }
    job->chunks = 0;
    for (part *p = job->part; p < job->part + job->parts; p++) {
        if (!p->chunks) continue;
        p->chunks = (int)sw_max(1, (p->piece.count * sharers + total / 2) / total);
        p->first_chunk = job->chunks;
        if (p->chunks > 1) choose_pivot(job, p);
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

SW_NOINLINE void sort_together(void *words, ptrdiff_t width, ptrdiff_t count, ptrdiff_t from,
                               ptrdiff_t to, int team) {
    sort_job job;
    job.loops = sw_words(width);
    job.width = width;
    job.parts = 1;
    job.part[0] = (part){.words = words, .piece = sw_whole_piece(count, from, to, width)};
    ptrdiff_t pieces = sw_min((ptrdiff_t)team * PIECES_PER_THREAD, MOST_PIECES / 2);
    /* With half to spare, pieces near their due size all end in the same round. */
    ptrdiff_t goal = sw_max(count / pieces * 3 / 2, LEAST_PIECE_BYTES / width);
    for (;;) {
        bool shared = plan_round(&job, goal, (int)sw_min(team, MOST_SHARERS));
        if (!job.chunks) break;
        sw_parallel(team, job.chunks, partition_chunks, &job);
        if (shared) sw_parallel(team, job.chunks, swap_strays, &job);
        cut_pieces(&job);
    }
    sw_parallel(team, job.parts, sort_pieces, &job);
}

void sw_sort_words(void *words, ptrdiff_t width, ptrdiff_t count, ptrdiff_t from, ptrdiff_t to,
                   int team) {
    if (team > 1) sort_together(words, width, count, from, to, team);
    else sw_words(width)->sort(words, count, from, to);
}
