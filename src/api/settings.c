#include "settings.h"

#include "src/analysis/resolve.h"
#include "src/backend/backend.h"
#include "src/classic/setup.h"
#include "src/train/train.h"

static void fill_struct(void *target, size_t target_size, const void *defaults, size_t size) {
    memset(target, 0, target_size);
    memcpy(target, defaults, WC_MIN(target_size, size));
}

bool wc_knows_struct(const void *given, size_t given_size, size_t known_size) {
    bool known = true;
    for (size_t byte = known_size; byte < given_size; byte++)
        known &= !((const uint8_t *)given)[byte];
    return known;
}

void wc_init_settings(wc_settings *settings, size_t struct_size) {
    wc_settings defaults = {.struct_size = struct_size,
                            .mode = WC_MODE_AUTO,
                            .bound = 1e-4,
                            .levels = {WC_AUTO_LEVELS, WC_AUTO_LEVELS, WC_AUTO_LEVELS},
                            .valid_min = -INFINITY,
                            .valid_max = INFINITY};
    fill_struct(settings, struct_size, &defaults, sizeof defaults);
}

void wc_init_options(wc_options *options, size_t struct_size) {
    wc_options defaults = {.struct_size = struct_size, .gpu = -1};
    fill_struct(options, struct_size, &defaults, sizeof defaults);
}

static const char *option_fault(const wc_settings *settings) {
    if (!wc_transform_name(settings->transform) || !wc_spacing_name(settings->spacing))
        return "the transform or the quantiser is unknown";
    if (!wc_effort_name(settings->effort))
        return "the effort is unknown";
    for (int axis = 0; axis < 3; axis++)
        if (settings->levels[axis] < WC_AUTO_LEVELS || settings->levels[axis] > WC_MAX_TRANSFORM_LEVELS)
            return "there may be from 0 to 30 levels along an axis";
    if (!settings->levels[0] && !settings->levels[1] && !settings->levels[2])
        return "some axis must have a level";
    if (settings->bins < 0 || settings->bins == 1 || settings->bins > WC_MAX_QUANTIZER_BINS)
        return "there may be from 2 to 1024 bins";
    if (!(isfinite(settings->threshold) && settings->threshold >= 0))
        return "the threshold must be a finite number, zero or more";
    if (!(settings->drop >= 0 && settings->drop < 1))
        return "the share of coefficients to drop must be from 0 to below 100%";
    return wc_table_fault(&settings->table);
}

static const char *combination_fault(const wc_settings *settings) {
    if (settings->threshold > 0 && settings->drop > 0)
        return "the threshold is either a value or a share, not both";
    if (settings->ordered && (wc_is_target(settings->mode) || wc_wants_classic(settings)))
        return "the order of values can be kept only under a bound, by the fitted wavelet";
    if (settings->rewritable && wc_is_target(settings->mode))
        return "a target promises nothing of later writes, so it cannot be rewritable";
    if (!wc_wants_classic(settings))
        return NULL;
    bool blocks = wc_classic_transform(settings) == WC_TRANSFORM_DCT8;
    if (settings->transform == WC_TRANSFORM_FITTED)
        return "the fitted wavelet cannot be seamless, and takes no quantiser, bins, threshold or table of "
               "steps";
    if (settings->mode == WC_MODE_POINTWISE || settings->mode == WC_MODE_LOSSLESS)
        return "pointwise and lossless compression need the fitted wavelet, without the other transforms' "
               "options";
    if (blocks && settings->seamless)
        return "only a wavelet can be seamless: cdf97, cdf53 or haar";
    if (!blocks && wc_by_frequency(&settings->table))
        return "a table with rows of 8 frequencies is for dct8; a wavelet's has rows of 1, 3 or 7 subbands";
    return NULL;
}

const char *wc_settings_fault(const wc_settings *given, wc_settings *settings) {
    if (!given || given->struct_size < offsetof(wc_settings, rewritable))
        return "the settings are missing, or did not start from wc_default_settings()";
    if (!wc_knows_struct(given, given->struct_size, sizeof *given))
        return "the settings ask for something that only a later version of wavecompress knows";
    wc_settings copy = wc_default_settings();
    memcpy(&copy, given, WC_MIN(given->struct_size, sizeof copy));
    copy.struct_size = sizeof copy;
    if ((unsigned)copy.mode > WC_MODE_AUTO)
        return "the mode is unknown";
    if (copy.mode != WC_MODE_LOSSLESS && !(isfinite(copy.bound) && copy.bound >= 0))
        return "the bound must be a finite number, zero or more";
    if (copy.mode == WC_MODE_POINTWISE && copy.bound >= 1)
        return "a pointwise bound is a share of each value, and must be below 1";
    if (!(isfinite(copy.floor) && copy.floor >= 0))
        return "the floor must be a finite number, zero or more";
    if (copy.floor > 0 && copy.mode != WC_MODE_POINTWISE)
        return "a floor goes only with a pointwise bound";
    if (isnan(copy.valid_min) || isnan(copy.valid_max))
        return "the limits of the valid range must be numbers";
    if (copy.fill_count < 0 || copy.fill_count > WC_MAX_FILLS)
        return "there may be 8 fill values at most";
    const char *fault = option_fault(&copy);
    if (fault || (fault = combination_fault(&copy)))
        return fault;
    if ((copy.mode == WC_MODE_PSNR && copy.bound <= 0) || (copy.mode == WC_MODE_RATIO && copy.bound < 1))
        return "a target PSNR must be above 0, and a target ratio 1 or more";
    if (copy.valid_min >= copy.valid_max) {
        copy.valid_min = -INFINITY;
        copy.valid_max = INFINITY;
    }
    copy.rewritable |= copy.ordered;
    /* Compared as bits, because a host may treat denormals as zero. */
    if (copy.mode == WC_MODE_LOSSLESS || wc_double_bits(copy.bound) << 1 == 0)
        wc_settings_make_lossless(&copy);
    *settings = copy;
    return NULL;
}

wc_status wc_settings_accept(wc_context *context, const wc_settings *given, wc_settings *settings) {
    const char *fault = wc_settings_fault(given, settings);
    return fault ? wc_fail(context, WC_ERROR_ARGUMENT, "%s", fault) : WC_OK;
}

static bool takes_fine_lattice(const wc_settings *settings, wc_type type) {
    return settings->mode == WC_MODE_ABSOLUTE && !wc_is_integer(type);
}

bool wc_is_on_lattice(const wc_settings *settings, wc_type type) {
    /* These clamp to values that only a writer of whole steps will not move further. */
    bool rounds_all = settings->ordered || settings->effort == WC_EFFORT_FAST;
    if (takes_fine_lattice(settings, type))
        return (settings->coarse_lattice || !rounds_all) &&
               (settings->ordered || settings->rewritable || !wc_wants_classic(settings));
    /* The filter is not told the floor of a field that was coded past it. */
    return (settings->mode == WC_MODE_POINTWISE && settings->floor == 0) ||
           (settings->mode == WC_MODE_ABSOLUTE && settings->rewritable);
}

bool wc_has_value_limits(const wc_settings *settings) {
    return settings->exact_extremes || settings->valid_min > -DBL_MAX || settings->valid_max < DBL_MAX;
}

bool wc_survives_filter(const wc_settings *settings, wc_type type, const wc_range *range) {
    /* The filter gets the same effort, and takes whole steps at the least. */
    bool fast = settings->effort == WC_EFFORT_FAST;
    wc_settings as_filter = *settings;
    as_filter.coarse_lattice = fast;
    if (!wc_is_on_lattice(&as_filter, type) || settings->ordered || (settings->coarse_lattice && !fast))
        return false;
    if (!wc_has_value_limits(settings))
        return true;
    /* The filter knows no limits. It keeps the anchors and stays between them. Without them, a value that
     * was clamped can go to its step once a chunk's range is wider, as by padding; but never across zero. */
    double low, high;
    wc_range_limits(range, &low, &high);
    bool anchored = takes_fine_lattice(settings, type) && !fast,
         pointwise = settings->mode == WC_MODE_POINTWISE;
    bool confined =
        anchored ? settings->anchors[0] == low && settings->anchors[1] == high : !settings->exact_extremes;
    if (!anchored) {
        low = WC_MAX(low - settings->bound * (pointwise ? fabs(low) : 1), low >= 0 ? 0 : -DBL_MAX);
        high = WC_MIN(high + settings->bound * (pointwise ? fabs(high) : 1), high <= 0 ? 0 : DBL_MAX);
    } else if (settings->exact_extremes) {
        low = nextafter(low, INFINITY);
        high = nextafter(high, -INFINITY);
    }
    return confined && low >= settings->valid_min && high <= settings->valid_max;
}

void wc_grid_expect(wc_grid *grid, const wc_settings *settings) {
    bool bounded = !wc_is_target(settings->mode);
    /* Under a bound, the values of a large field may yet call for the phased method. */
    grid->phased = bounded ? wc_may_be_phased(grid, settings) : wc_wants_phased(grid, settings);
    grid->fast = wc_wants_fast(grid, settings);
    grid->lean = settings->transform == WC_TRANSFORM_FITTED || grid->fast ||
                 (bounded && !wc_wants_classic(settings) && !grid->phased);
    grid->thorough = grid->phased && (settings->effort == WC_EFFORT_MAX || wc_is_target(settings->mode));
}

wc_status wc_grid_choose(wc_grid *grid, const wc_shape *shape, const wc_settings *settings) {
    wc_status status = wc_grid_divide(grid, shape, settings->chunk, settings->seamless);
    if (!status)
        wc_grid_expect(grid, settings);
    return status;
}
