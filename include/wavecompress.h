/* wavecompress: error-bounded compression of scientific fields.
 *
 * Make a context, ask for the worst-case size, work on your own buffers, free the context.
 * A context serves one thread at a time. No function prints, exits or aborts. */
#ifndef WAVECOMPRESS_H
#define WAVECOMPRESS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define WC_API __attribute__((visibility("default")))
#else
#define WC_API
#endif

#define WC_VERSION "1.1.0"
#define WC_MAX_RANK 32
#define WC_MAX_FILLS 8
#define WC_MAX_STEPS 512
#define WC_MAX_QUANTIZER_BINS 1024
#define WC_MAX_TRANSFORM_LEVELS 30
#define WC_AUTO_LEVELS (-1)

typedef enum wc_status {
    WC_OK = 0,
    WC_ERROR_ARGUMENT = 1, /* a bad setting, shape or pointer */
    WC_ERROR_MEMORY = 2,   /* host or device memory ran out */
    WC_ERROR_CAPACITY = 3, /* the output buffer is too small */
    WC_ERROR_DAMAGED = 4,  /* the compressed data is truncated or altered */
    WC_ERROR_VERSION = 5,  /* the data is in a later format */
    WC_ERROR_LIMIT = 6,    /* a size is past the format's limits */
    WC_ERROR_DEVICE = 7,   /* there is no GPU, or it failed */
    WC_ERROR_IO = 8,       /* a file could not be read or written */
    WC_ERROR_MPI = 9,
    WC_ERROR_INTERRUPTED = 10
} wc_status;

/* Values are in the machine's byte order. */
typedef enum wc_type {
    WC_FLOAT32 = 0,
    WC_FLOAT64 = 1,
    WC_INT8 = 2,
    WC_UINT8 = 3,
    WC_INT16 = 4,
    WC_UINT16 = 5,
    WC_INT32 = 6,
    WC_UINT32 = 7,
    /* These are always stored bit for bit, whatever the bound or target. */
    WC_INT64 = 8,
    WC_UINT64 = 9,
    WC_FLOAT16 = 10 /* IEEE 754 binary16 */
} wc_type;

typedef enum wc_mode {
    WC_MODE_LOSSLESS = 0,
    WC_MODE_ABSOLUTE = 1,  /* |error| <= bound */
    WC_MODE_RELATIVE = 2,  /* |error| <= bound * (largest - smallest valid value) */
    WC_MODE_POINTWISE = 3, /* |error| <= bound * |value| */
    /* Targets for the whole field, which `bound` holds. They promise nothing of any one point. */
    WC_MODE_PSNR = 4,  /* at least so many decibels, of the valid range */
    WC_MODE_RMSE = 5,  /* a root mean square error of at most this */
    WC_MODE_RATIO = 6, /* raw bytes over compressed bytes at least this, if the field allows it */
    /* Never looser than WC_MODE_RELATIVE, but tightened until local detail is kept too, and exact for what is
     * no measured quantity: counts, labels and times. A running total stays monotone. */
    WC_MODE_AUTO = 7
} wc_mode;

/* The classic transforms, from CDF 9/7 on, serve neither pointwise bounds nor lossless coding. */
typedef enum wc_transform {
    WC_TRANSFORM_AUTO = 0,
    WC_TRANSFORM_FITTED = 1,
    WC_TRANSFORM_CDF97 = 2,
    WC_TRANSFORM_CDF53 = 3,
    WC_TRANSFORM_HAAR = 4,
    WC_TRANSFORM_DCT8 = 5
} wc_transform;

/* How the coefficients of a transform other than the fitted one are quantised. */
typedef enum wc_spacing {
    WC_SPACING_UNIFORM = 0,
    WC_SPACING_LOG = 1,
    WC_SPACING_LLOYD = 2 /* Lloyd-Max levels, trained on the field */
} wc_spacing;

/* Steps of orthonormal coefficients, in the field's units; under a target they are scaled together to meet
 * it. With 8 columns they go by frequency, for the DCT, in 1, 8 or 64 rows. With 1, 3 or 7 they go by
 * subband, a row for each level from the finest; the last row serves any further levels. */
typedef struct wc_step_table {
    int rows, columns; /* no rows for no table */
    float step[WC_MAX_STEPS];
} wc_step_table;

/* How much time to spend for a smaller result. */
typedef enum wc_effort {
    WC_EFFORT_DEFAULT = 0,
    WC_EFFORT_MAX = 1, /* up to ten times as long to compress, and three times to decompress */
    WC_EFFORT_FAST = 2 /* several times as fast, for a larger result */
} wc_effort;

/* What to promise about the decoded values. Start from wc_default_settings(). */
typedef struct wc_settings {
    size_t struct_size;
    wc_mode mode;
    double bound; /* zero means lossless */
    /* Compressing decoded values again, with this set both times and the same absolute or pointwise bound,
     * adds no error. */
    int rewritable;
    /* Values that mark missing data. They are kept exact and out of the range, like NaN, infinities, and
     * values that stand far from all others. */
    int fill_count;
    double fills[WC_MAX_FILLS];
    /* The chunk shape along z, y and x, so {1, rows, columns} for a plane. All zero chooses one; a zero among
     * other sizes means the whole axis. */
    uint32_t chunk[3];

    wc_transform transform;
    int seamless;  /* one wavelet transform over the whole field, so that chunks leave no trace in the values
                    */
    int levels[3]; /* along z, y and x: 0 leaves the axis alone, and WC_AUTO_LEVELS chooses */
    wc_spacing spacing;
    int bins;         /* how many values a coefficient can take, or 0 to choose */
    double threshold; /* smaller coefficients become zero; 0 chooses */
    double drop;      /* or the share of coefficients, below 1, that become zero */
    wc_step_table table;

    double valid_min, valid_max; /* no value crosses these limits, if the first is below the second */
    int exact_extremes;          /* keep the smallest and the largest value exact */
    int ordered;                 /* no two values swap their order; implies `rewritable` */
    wc_effort effort;

    /* For values that were decoded from an HDF5 dataset, whose filter holds both; else zero. */
    int coarse_lattice; /* round as version 1.0 did when `rewritable` */
    double anchors[2];  /* values that `rewritable` keeps exact, if the first is below the second */

    double floor; /* under WC_MODE_POINTWISE, the error may always be this much */
} wc_settings;

typedef enum wc_device {
    WC_DEVICE_AUTO = 0, /* a GPU if one can be used */
    WC_DEVICE_CPU = 1,
    WC_DEVICE_CUDA = 2
} wc_device;

/* The widest instruction set that the CPU path may use. All give the same bytes. */
typedef enum wc_simd {
    WC_SIMD_AUTO = 0, /* the best there is, or what WAVECOMPRESS_SIMD names: scalar, avx2 or avx512 */
    WC_SIMD_SCALAR = 1,
    WC_SIMD_AVX2 = 2,
    WC_SIMD_AVX512 = 3
} wc_simd;

/* Where and how to compute. Start from wc_default_options(). */
typedef struct wc_options {
    size_t struct_size;
    wc_device device;
    int gpu;           /* CUDA device number, or -1 for the current one */
    void *cuda_stream; /* a cudaStream_t to work on, or NULL for one of the context's own */
    int threads;       /* CPU threads, or 0 for OMP_NUM_THREADS if set, else one for each usable CPU */
    wc_simd simd;
} wc_options;

/* An array in C order, which is dense unless a call takes strides. */
typedef struct wc_shape {
    wc_type type;
    int rank;
    uint64_t size[WC_MAX_RANK];
} wc_shape;

/* Holds the device, reusable scratch and the last error. */
typedef struct wc_context wc_context;

WC_API const char *wc_version(void);
WC_API const char *wc_status_text(wc_status status);
WC_API size_t wc_type_size(wc_type type);

/* These fill the first struct_size bytes, so that a program keeps working when the structs grow. A
 * field that this version does not know must be left zero. */
WC_API void wc_init_settings(wc_settings *settings, size_t struct_size);
WC_API void wc_init_options(wc_options *options, size_t struct_size);

/* WC_MODE_AUTO, with a bound of at most 1e-4 of the range. */
static inline wc_settings wc_default_settings(void) {
    wc_settings settings;
    wc_init_settings(&settings, sizeof settings);
    return settings;
}

static inline wc_options wc_default_options(void) {
    wc_options options;
    wc_init_options(&options, sizeof options);
    return options;
}

/* Reads a table of steps from text: rows of numbers between spaces, commas or semicolons, and comments after
 * #. A wrong one gets WC_ERROR_ARGUMENT, and in `cause` a sentence that names its line. */
WC_API wc_status wc_parse_step_table(const char *text, size_t size, wc_step_table *table, char *cause,
                                     size_t cause_size);

/* `options` may be NULL. */
WC_API wc_status wc_context_create(const wc_options *options, wc_context **context);
WC_API void wc_context_free(wc_context *context);

/* The cause of the context's last failure, as a sentence. For NULL, that of the thread's last
 * wc_context_create(). */
WC_API const char *wc_context_error(const wc_context *context);

/* The most bytes that wc_compress() can write, or 0 if the shape or settings are invalid. */
WC_API size_t wc_compress_bound(const wc_settings *settings, const wc_shape *shape);

/* With a GPU context each buffer may be in host or device memory. The calls return when the work is done. */
WC_API wc_status wc_compress(wc_context *context, const wc_settings *settings, const wc_shape *shape,
                             const void *values, void *compressed, size_t capacity, size_t *size);
WC_API wc_status wc_compressed_shape(wc_context *context, const void *compressed, size_t size,
                                     wc_shape *shape);
WC_API wc_status wc_decompress(wc_context *context, const void *compressed, size_t size, void *values,
                               size_t capacity);

/* For arrays that are not dense. `values` points to the first value, and `strides` counts the values from one
 * to the next along each axis, or is NULL for a dense array. The bytes are those of a dense copy. In device
 * memory, rows must be contiguous, and rows and planes must ascend evenly. */
WC_API wc_status wc_compress_strided(wc_context *context, const wc_settings *settings, const wc_shape *shape,
                                     const void *values, const int64_t *strides, void *compressed,
                                     size_t capacity, size_t *size);

/* Decodes only the chunks that a box touches. `shape` is that of the box, with the buffer's type and rank.
 * `start` is its first point, or NULL if the box must be the whole field. `values` and `strides` are as
 * above. */
WC_API wc_status wc_decompress_region(wc_context *context, const void *compressed, size_t size,
                                      const uint64_t *start, const wc_shape *shape, void *values,
                                      const int64_t *strides);

/* A batch is `count` blocks of one shape, which are coded as one field and far faster than one by one. The
 * array of pointers is on the host. The buffer's shape has `count` as its first axis. */
WC_API size_t wc_compress_batch_bound(const wc_settings *settings, const wc_shape *shape, size_t count);
WC_API wc_status wc_compress_batch(wc_context *context, const wc_settings *settings, const wc_shape *shape,
                                   size_t count, const void *const *blocks, void *compressed, size_t capacity,
                                   size_t *size);

/* `capacity` is that of each block. Blocks whose pointer is NULL are not decoded. */
WC_API wc_status wc_decompress_batch(wc_context *context, const void *compressed, size_t size, size_t count,
                                     void *const *blocks, size_t capacity);

#ifdef __cplusplus
}
#endif
#endif
