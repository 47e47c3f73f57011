/* Checks each family of kernels against a plain loop, and with each allocation failing in turn.
 * Link with -Wl,--wrap=malloc. An argument sets the number of trials. */
#include "check.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "stridewise/exec/copy.h"
#include "stridewise/ops/arithmetic/arithmetic.h"
#include "stridewise/ops/index/index.h"
#include "stridewise/ops/reduce/reduce.h"
#include "stridewise/ops/sort/sort.h"
#include "stridewise/runtime/memory.h"
#include "stridewise/runtime/team.h"

enum { MOST_ITEMS = 1 << 17, TRIALS = 300, UNTOUCHED = 0x5a };

static int trial;
static atomic_int allocations_left = -1;
static double items[MOST_ITEMS], other[MOST_ITEMS], result[MOST_ITEMS];
static int64_t stored[MOST_ITEMS], indices[MOST_ITEMS], moved[MOST_ITEMS];

void *__real_malloc(size_t bytes);
void *__wrap_malloc(size_t bytes) { return allocations_left-- == 0 ? NULL : __real_malloc(bytes); }

void check(bool holds, const char *text, const char *file, int line) {
    if (holds) return;
    printf("%s:%d, trial %d, %s: %s\n", file, line, trial, sw_supported_isa(sw_isa_level), text);
    exit(1);
}

static sw_array matrix(void *data, sw_type type, ptrdiff_t rows, ptrdiff_t cols, bool by_column) {
    sw_array array;
    sw_view_of(&array, data, type);
    sw_append_axis(&array, rows, by_column ? array.width : cols * array.width);
    sw_append_axis(&array, cols, by_column ? rows * array.width : array.width);
    return array;
}

/* Reads an array into `result`, row by row. */
static void read_back(const sw_array *array) {
    sw_array doubles = matrix(result, SW_F64, array->shape[0], array->shape[1], false);
    sw_copy(&doubles, array);
}

/* Pairs the `given` items with the places in the rows of `table` that `places` names. */
static const sw_indexing *along_rows(const sw_array *table, const sw_array *places,
                                     const sw_array *given) {
    static sw_indexing indexing;
    sw_index_along(&indexing, table, 1, places, SW_INDEX_STRICT);
    indexing.items = *given;
    return &indexing;
}

static void check_copies(const sw_array *a, ptrdiff_t rows, ptrdiff_t cols) {
    sw_array turned = matrix(moved, a->type, rows, cols, a->strides[1] == a->width);
    sw_copy(&turned, a);
    read_back(&turned);
    for (ptrdiff_t i = 0; i < rows * cols; i++) CHECK(result[i] == items[i]);
    sw_array first_column = *a;
    first_column.shape[1] = 1;
    sw_copy(&turned, &first_column);
    read_back(&turned);
    for (ptrdiff_t i = 0; i < rows * cols; i++) CHECK(result[i] == items[i - i % cols]);
}

static void check_sorts(const sw_array *a, ptrdiff_t rows, ptrdiff_t cols) {
    sw_array order = matrix(indices, SW_I64, rows, cols, false);
    CHECK(sw_sort(NULL, &order, a, 1, true, false) == SW_OK);
    for (ptrdiff_t i = 0; i < rows * cols; i++) {
        CHECK(indices[i] >= 0 && indices[i] < cols);
        other[i] = items[i - i % cols + indices[i]];
        if (i % cols)
            CHECK(other[i - 1] > other[i] ||
                  (other[i - 1] == other[i] && indices[i - 1] < indices[i]));
    }
    const ptrdiff_t wanted[] = {1 + cols / 300, cols};
    sw_array values;
    for (int w = 0; w < 2; w++) {
        values = matrix(moved, a->type, rows, wanted[w], false);
        CHECK(sw_sort(&values, NULL, a, 1, true, false) == SW_OK);
        read_back(&values);
        for (ptrdiff_t i = 0; i < rows * wanted[w]; i++)
            CHECK(result[i] == other[i / wanted[w] * cols + i % wanted[w]]);
    }
    sw_array restored = matrix(other, a->type, rows, cols, false);
    CHECK(sw_scatter(along_rows(&restored, &order, &values)) == SW_OK);
    read_back(&restored);
    for (ptrdiff_t i = 0; i < rows * cols; i++) CHECK(result[i] == items[i]);
}

static void check_arithmetic(const sw_array *a, ptrdiff_t rows, ptrdiff_t cols) {
    double row[cols];
    for (ptrdiff_t i = 0; i < cols; i++) row[i] = 1 + rand() % 2;
    sw_array y = matrix(row, SW_F64, 1, cols, false),
             out = matrix(moved, a->type, rows, cols, false);
    const char *const names[] = {"subtract", "maximum", "floor_divide", "remainder", "power"};
    for (int o = 0; o < 5; o++) {
        CHECK(sw_arithmetic(sw_operation_named(names[o]), a->type, &out, a, &y) == SW_OK);
        read_back(&out);
        for (ptrdiff_t i = 0; i < rows * cols; i++) {
            double x = items[i], z = row[i % cols];
            const double expected[] = {x - z, fmax(x, z), floor(x / z), x - z * floor(x / z),
                                       pow(x, z)};
            if (fabs(expected[o]) < 128) CHECK(result[i] == expected[o]);
        }
    }
}

static void check_sums(const sw_array *a, ptrdiff_t rows, ptrdiff_t cols) {
    for (int axis = 0; axis < 2; axis++) {
        sw_array sums = matrix(result, SW_F64, axis ? rows : 1, axis ? 1 : cols, false);
        CHECK(sw_sum(&sums, a, a->type) == SW_OK);
        for (ptrdiff_t i = 0; i < rows * cols; i++) result[axis ? i / cols : i % cols] -= items[i];
        for (ptrdiff_t i = 0; i < sw_items(&sums); i++) CHECK(result[i] == 0);
    }
}

/* Whole numbers this small are exact in every signed type, and so are their sums. */
static void check_random_matrix(void) {
    static const sw_type types[] = {SW_I8, SW_I16, SW_I32, SW_I64, SW_F16, SW_BF16, SW_F32, SW_F64};
    const sw_type type = types[trial % 8];
    const ptrdiff_t cols = 1 + rand() % (2 << rand() % 15), rows = 1 + rand() % ((1 << 15) / cols);
    const int range = sw_width(type) < 4 ? 100 : 1 << (1 + rand() % 9);
    for (ptrdiff_t i = 0; i < rows * cols; i++) items[i] = rand() % (2 * range) - range;
    sw_array doubles = matrix(items, SW_F64, rows, cols, false);
    sw_array a = matrix(stored, type, rows, cols, rand() % 2);
    sw_copy(&a, &doubles);
    check_copies(&a, rows, cols);
    check_sorts(&a, rows, cols);
    check_arithmetic(&a, rows, cols);
    check_sums(&a, rows, cols);
}

/* The last trial sorts keys that are too varied to count. */
enum { VARIED_TRIAL = 7 };

static sw_status allocating_call(int call) {
    sw_array row = matrix(items, SW_F64, 1, MOST_ITEMS, false),
             few = matrix(result, SW_I64, 1, 3, false);
    sw_array order = matrix(result, SW_I64, 1, MOST_ITEMS, false),
             one = matrix(result, SW_F64, 1, 1, false);
    sw_array columns = matrix(items, SW_F64, 64, 64, true),
             out = matrix(result, SW_F64, 64, 64, true);
    sw_array places = matrix(indices, SW_I64, 64, 64, false);
    sw_runs runs;
    sw_status status;
    switch (call) {
    case 0:
    case VARIED_TRIAL: return sw_sort(NULL, &order, &row, 1, false, false);
    case 1: return sw_sort(NULL, &few, &row, 1, false, false);
    case 2: return sw_sort(&out, NULL, &columns, 1, false, false);
    case 3: return sw_scatter(along_rows(&out, &places, &columns));
    case 4: return sw_sum(&one, &row, SW_F64);
    case 5:
        return sw_arithmetic_gradient(sw_operation_named("multiply"), SW_F64, NULL, &one, &row,
                                      &row, &one);
    default:
        status = sw_runs_init(&runs, indices, 64);
        sw_runs_free(&runs);
        return status;
    }
}

/* A call whose allocation fails either writes nothing, or finds another way to the same result. */
static void check_failed_allocations(void) {
    int all_failures = 0;
    for (trial = 0; trial <= VARIED_TRIAL; trial++) {
        for (ptrdiff_t i = 0; i < MOST_ITEMS; i++)
            items[i] = trial == VARIED_TRIAL ? rand() : rand() % 10, indices[i] = i % 64;
        memset(result, UNTOUCHED, sizeof result);
        CHECK(allocating_call(trial) == SW_OK);
        memcpy(other, result, sizeof other);
        int failures = 0;
        for (;; failures++) {
            memset(result, UNTOUCHED, sizeof result);
            memset(moved, UNTOUCHED, sizeof moved);
            allocations_left = failures;
            sw_status status = allocating_call(trial);
            if (atomic_exchange(&allocations_left, -1) >= 0) break;
            CHECK(status == SW_OK || status == SW_NO_MEMORY);
            CHECK(!memcmp(result, status ? (void *)moved : other, sizeof result));
        }
        all_failures += failures;
    }
    CHECK(all_failures >= VARIED_TRIAL);
}

int main(int count, char **arguments) {
    const int trials = count > 1 ? atoi(arguments[1]) : TRIALS;
    sw_parallel_init(0);
    sw_memory_init(16 * SW_LEAST_KEPT_BYTES, true);
    check_runtime();
    /* With nothing kept, every block comes from malloc, where it can be made to fail. */
    sw_memory_release();
    sw_memory_init(0, true);
    sw_insist_on_teams(true);
    for (int level = 0; sw_supported_isa(level); level++) {
        sw_dispatch_init(level);
        for (trial = 0; trial < trials; trial++) {
            sw_set_threads(1 + trial / 8 % 3);
            check_random_matrix();
        }
        check_failed_allocations();
        printf("%s: passed\n", sw_supported_isa(sw_isa_level));
    }
}
