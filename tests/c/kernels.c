/* Checks each family of kernels against plain loops, on a random matrix of small whole numbers.
 * Those are exact in every signed type, and so are their sums. */
#include <math.h>
#include <stdlib.h>

#include "check.h"
#include "stridewise/api.h"

/* The matrix as doubles, row by row; the same with each row sorted; and the kernels' outputs. */
static ptrdiff_t rows, cols;
static double items[MOST_ITEMS], ascending[MOST_ITEMS], result[MOST_ITEMS], other[MOST_ITEMS];
static int64_t stored[MOST_ITEMS], indices[MOST_ITEMS], moved[MOST_ITEMS];

static sw_array matrix(void *data, sw_type type, ptrdiff_t height, ptrdiff_t width,
                       bool by_column) {
    sw_array array;
    sw_view_of(&array, data, type);
    sw_append_axis(&array, height, by_column ? array.width : width * array.width);
    sw_append_axis(&array, width, by_column ? height * array.width : array.width);
    return array;
}

static sw_array vector(void *data, sw_type type, ptrdiff_t length) {
    sw_array array;
    sw_view_of(&array, data, type);
    sw_append_axis(&array, length, array.width);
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

static void check_copies(const sw_array *a) {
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

/* Whether `indices` holds the stable, descending order of each row. */
static void check_order(void) {
    for (ptrdiff_t i = 0; i < rows * cols; i++) {
        CHECK(indices[i] >= 0 && indices[i] < cols);
        CHECK(items[i - i % cols + indices[i]] == ascending[i - i % cols + cols - 1 - i % cols]);
        if (i % cols && items[i - i % cols + indices[i - 1]] == items[i - i % cols + indices[i]])
            CHECK(indices[i - 1] < indices[i]);
    }
}

static void check_sorts(const sw_array *a) {
    const sw_array order = matrix(indices, SW_I64, rows, cols, false);
    RUN(&order, sw_sort(NULL, &order, a, 1, true, false));
    check_order();

    const sw_key key = {*a, SW_NUMBERS, .descending = true}, keys[] = {key, key};
    memset(indices, 0, sizeof indices);
    RUN(&order, sw_lexsort(&order, keys, 2, 1));
    check_order();

    const ptrdiff_t wanted[] = {1 + cols / 300, cols};
    for (int w = 0; w < 2; w++) {
        const sw_array values = matrix(moved, a->type, rows, wanted[w], false);
        RUN(&values, sw_sort(&values, NULL, a, 1, false, false));
        read_back(&values);
        for (ptrdiff_t i = 0; i < rows * wanted[w]; i++)
            CHECK(result[i] == ascending[i / wanted[w] * cols + i % wanted[w]]);
    }
}

static void check_selection(const sw_array *a) {
    const ptrdiff_t kth = rand() % cols;
    const sw_array values = matrix(moved, a->type, rows, cols, false);
    RUN(&values, sw_partition_rows(&values, NULL, a, 1, &kth, 1, false));
    read_back(&values);
    for (ptrdiff_t i = 0; i < rows * cols; i++) {
        const double pivot = ascending[i - i % cols + kth];
        CHECK((i % cols > kth || result[i] <= pivot) && (i % cols < kth || result[i] >= pivot));
    }

    const sw_quantile_request request = {SW_LOWER, &(double){0.5}, 1, SW_F64, a->type};
    const sw_array medians = matrix(moved, a->type, rows, 1, false);
    const sw_array by_quantile =
        rows > 1 ? matrix(moved, a->type, 1, rows, false) : vector(moved, a->type, 1);
    RUN(&medians, sw_quantiles(&by_quantile, a, 1 << 1, &request).status);
    read_back(&medians);
    for (ptrdiff_t r = 0; r < rows; r++) CHECK(result[r] == ascending[r * cols + (cols - 1) / 2]);
}

/* Looks for every item in the first row. */
static void check_search(void) {
    const sw_array haystack = vector(ascending, SW_F64, cols);
    const sw_array needles = vector(items, SW_F64, rows * cols);
    const sw_array places = vector(indices, SW_I64, rows * cols);
    const sw_search_call call = {&haystack, &needles, NULL, SW_F64, SW_F64};
    RUN(&places, sw_search(indices, &call));
    for (ptrdiff_t i = 0; i < rows * cols; i++) {
        CHECK(indices[i] == 0 || ascending[indices[i] - 1] < items[i]);
        CHECK(indices[i] == cols || ascending[indices[i]] >= items[i]);
    }
}

/* The indices repeat, so items collide in the scatter and in the sums. */
static void check_indexing(const sw_array *a) {
    const ptrdiff_t count = rows * cols;
    for (ptrdiff_t i = 0; i < count; i++) indices[i] = rand() % cols;
    const sw_array places = matrix(indices, SW_I64, rows, cols, false);
    const sw_array out = matrix(moved, a->type, rows, cols, false);
    RUN(&out, sw_gather(along_rows(a, &places, &out)));
    read_back(&out);
    for (ptrdiff_t i = 0; i < count; i++) CHECK(result[i] == items[i - i % cols + indices[i]]);

    memcpy(other, result, sizeof other);
    RUN(&out, sw_scatter(along_rows(&out, &places, a)));
    read_back(&out);
    for (ptrdiff_t i = 0; i < count; i++) other[i - i % cols + indices[i]] = items[i];
    for (ptrdiff_t i = 0; i < count; i++) CHECK(result[i] == other[i]);

    const sw_array totals = matrix(result, SW_F64, rows, cols, false);
    const sw_array terms = matrix(items, SW_F64, rows, cols, false);
    RUN(&totals, sw_add_at(along_rows(&totals, &places, &terms)));
    for (ptrdiff_t i = 0; i < count; i++) other[i - i % cols + indices[i]] += items[i];
    for (ptrdiff_t i = 0; i < count; i++) CHECK(result[i] == other[i]);

    const sw_array bins = vector(moved, SW_I64, cols), flat = vector(indices, SW_I64, count);
    RUN(&bins, sw_bincount(&bins, &flat, NULL));
    for (ptrdiff_t i = 0; i < count; i++) moved[indices[i]]--;
    for (ptrdiff_t i = 0; i < cols; i++) CHECK(moved[i] == 0);
}

static void check_arithmetic(const sw_array *a) {
    double *row = other;
    for (ptrdiff_t i = 0; i < cols; i++) row[i] = 1 + rand() % 2;
    sw_array y = matrix(row, SW_F64, 1, cols, false),
             out = matrix(moved, a->type, rows, cols, false);
    const char *const names[] = {"subtract", "maximum", "floor_divide", "remainder", "power"};
    for (int o = 0; o < 5; o++) {
        RUN(&out, sw_arithmetic(sw_operation_named(names[o]), a->type, &out, a, &y));
        read_back(&out);
        for (ptrdiff_t i = 0; i < rows * cols; i++) {
            double x = items[i], z = row[i % cols];
            const double expected[] = {x - z, fmax(x, z), floor(x / z), x - z * floor(x / z),
                                       pow(x, z)};
            if (fabs(expected[o]) < 128) CHECK(result[i] == expected[o]);
        }
    }
}

static void check_sums(const sw_array *a) {
    for (int axis = 0; axis < 2; axis++) {
        sw_array sums = matrix(result, SW_F64, axis ? rows : 1, axis ? 1 : cols, false);
        RUN(&sums, sw_sum(&sums, a, a->type));
        for (ptrdiff_t i = 0; i < rows * cols; i++) result[axis ? i / cols : i % cols] -= items[i];
        for (ptrdiff_t i = 0; i < sw_items(&sums); i++) CHECK(result[i] == 0);
    }
}

static void check_statistics(const sw_array *a) {
    const sw_array places = matrix(indices, SW_I64, rows, 1, false);
    RUN(&places, sw_extreme_position(&places, a, true));
    for (ptrdiff_t i = 0; i < rows * cols; i++) {
        const double largest = ascending[i - i % cols + cols - 1];
        if (i % cols <= indices[i / cols])
            CHECK((items[i] == largest) == (i % cols == indices[i / cols]));
    }

    const sw_array variances = matrix(result, SW_F64, rows, 1, false);
    RUN(&variances, sw_variance(&variances, a, NULL, (double)cols, false));
    for (ptrdiff_t r = 0; r < rows; r++) {
        double sum = 0, squares = 0;
        for (ptrdiff_t i = r * cols; i < (r + 1) * cols; i++) sum += items[i];
        for (ptrdiff_t i = r * cols; i < (r + 1) * cols; i++)
            squares += pow(items[i] - sum / cols, 2);
        CHECK(fabs(result[r] - squares / cols) <= 1e-5 * result[r]);
    }
}

static void check_cumulative_sums(const sw_array *a) {
    const sw_array sums = matrix(result, SW_F64, rows, cols, false);
    RUN(&sums, sw_cumsum(&sums, a, 1));
    for (ptrdiff_t i = 0; i < rows * cols; i++)
        CHECK(result[i] == items[i] + (i % cols ? result[i - 1] : 0));
}

static void check_ranks(const sw_array *a) {
    const sw_array ranks = matrix(result, SW_F64, rows, cols, false);
    int met_nan = 0;
    RUN_INTO_NEW(&ranks, sw_rank(&ranks, a, 1, SW_LOWEST, false, &met_nan));
    for (ptrdiff_t i = 0; i < rows * cols; i++) {
        const double *first_equal = ascending + i - i % cols + (ptrdiff_t)result[i] - 1;
        CHECK(!met_nan && result[i] >= 1 && result[i] <= cols && *first_equal == items[i]);
        CHECK(result[i] == 1 || first_equal[-1] < items[i]);
    }
}

/* The gradient of x * y, for one y a row. */
static void check_gradient(const sw_array *a) {
    for (ptrdiff_t r = 0; r < rows; r++) other[r] = 2;
    const sw_array y = matrix(other, SW_F64, rows, 1, false);
    const sw_array dy = matrix(result, SW_F64, rows, 1, false);
    RUN(&dy, sw_arithmetic_gradient(sw_operation_named("multiply"), SW_F64, NULL, &dy, a, a, &y));
    for (ptrdiff_t i = 0; i < rows * cols; i++) result[i / cols] -= items[i] * items[i];
    for (ptrdiff_t r = 0; r < rows; r++) CHECK(result[r] == 0);
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void check_kernels(int trial) {
    static const sw_type types[] = {SW_I8, SW_I16, SW_I32, SW_I64, SW_F16, SW_BF16, SW_F32, SW_F64};
    const sw_type type = types[trial % 8];
    /* Now and then a row is long enough for threads to share it. */
    const bool is_long = trial % 7 == 0;
    cols = is_long ? MOST_ITEMS - rand() % 1000 : 1 + rand() % (2 << rand() % 14);
    rows = is_long ? 1 : 1 + rand() % (MOST_ITEMS / 8 / cols);
    const int range = sw_width(type) < 4 ? 100 : 2 << rand() % (2 * sw_width(type));
    for (ptrdiff_t i = 0; i < rows * cols; i++)
        items[i] = ascending[i] = rand() % (2 * range) - range;
    for (ptrdiff_t r = 0; r < rows; r++)
        qsort(ascending + r * cols, (size_t)cols, sizeof *ascending, compare_doubles);

    const sw_array doubles = matrix(items, SW_F64, rows, cols, false);
    const sw_array a = matrix(stored, type, rows, cols, rand() % 2);
    sw_copy(&a, &doubles);
    check_copies(&a);
    check_sorts(&a);
    check_selection(&a);
    check_search();
    check_indexing(&a);
    check_arithmetic(&a);
    check_sums(&a);
    check_statistics(&a);
    check_cumulative_sums(&a);
    check_ranks(&a);
    check_gradient(&a);
}
