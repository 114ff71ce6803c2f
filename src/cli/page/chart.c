#include "chart.h"

#include <math.h>

/* The plot's frame, in the units of a view 360 by 200. */
#define LEFT 52.0
#define TOP 8.0
#define WIDTH 298.0
#define HEIGHT 170.0
#define BOTTOM (TOP + HEIGHT)

#define POWER_LABELS 6

static void begin_chart(FILE *page, const char *caption) {
    fprintf(page,
            "<figure><figcaption>%s</figcaption><svg viewBox=\"0 0 360 200\" role=\"img\">"
            "<path class=\"axes\" d=\"M%g %gV%gh%g\"/>",
            caption, LEFT, TOP, BOTTOM, WIDTH);
}

static void label_below(FILE *page, double share, double value) {
    fprintf(page, "<text x=\"%.1f\" y=\"%g\" text-anchor=\"%s\">%.5g</text>", LEFT + share * WIDTH,
            BOTTOM + 15,
            share < 0.01   ? "start"
            : share > 0.97 ? "end"
                           : "middle",
            value);
}

static void label_beside(FILE *page, double share, double value) {
    double y = BOTTOM - share * HEIGHT;
    fprintf(
        page,
        "<path class=\"grid\" d=\"M%g %.1fh%g\"/><text x=\"%g\" y=\"%.1f\" text-anchor=\"end\">%.3g</text>",
        LEFT, y, WIDTH, LEFT - 4, y + 4, value);
}

void write_histogram(FILE *page, const char *caption, const uint64_t *counts, int bins, double low,
                     double high) {
    double tallest = 1;
    for (int bin = 0; bin < bins; bin++) {
        tallest = fmax(tallest, (double)counts[bin]);
    }
    begin_chart(page, caption);
    label_beside(page, 0, 0);
    label_beside(page, 1, tallest);
    fprintf(page, "<path class=\"bins\" d=\"M%g %g", LEFT, BOTTOM);
    for (int bin = 0; bin < bins; bin++) {
        fprintf(page, "V%.1fH%.1f", BOTTOM - HEIGHT * (double)counts[bin] / tallest,
                LEFT + WIDTH * (bin + 1) / bins);
    }
    fprintf(page, "V%gZ\"/>", BOTTOM);
    label_below(page, 0, low);
    label_below(page, 0.5, low / 2 + high / 2);
    label_below(page, 1, high);
    fputs("</svg></figure>\n", page);
}

/* In powers of ten. */
typedef struct span {
    double low, high;
} span;

static void widen(span *decades, const double *power, size_t length) {
    for (size_t k = 0; k < length; k++) {
        if (isfinite(log10(power[k]))) {
            decades->low = fmin(decades->low, floor(log10(power[k])));
            decades->high = fmax(decades->high, floor(log10(power[k])) + 1);
        }
    }
}

static void write_curve(FILE *page, const char *name, const double *power, size_t length, span decades) {
    fprintf(page, "<polyline class=\"%s\" points=\"", name);
    for (size_t k = 0; k < length; k++) {
        if (isfinite(log10(power[k]))) {
            fprintf(page, "%.1f,%.1f ", LEFT + WIDTH * log((double)k + 1) / log((double)length),
                    BOTTOM - HEIGHT * (log10(power[k]) - decades.low) / (decades.high - decades.low));
        }
    }
    fputs("\"/>", page);
}

void write_spectra(FILE *page, const double *original, const double *error, size_t length) {
    span decades = {INFINITY, -INFINITY};
    widen(&decades, original, length);
    widen(&decades, error, length);
    if (length < 2 || decades.low > decades.high) {
        return;
    }
    begin_chart(page, "Power of the <b class=\"original\">original</b> and the <b class=\"error\">error</b>, "
                      "by wavenumber");
    int count = (int)(decades.high - decades.low);
    for (int decade = 0; decade <= count; decade += count / POWER_LABELS + 1) {
        label_beside(page, (double)decade / count, pow(10, decades.low + decade));
    }
    for (size_t cycles = 1; cycles <= length; cycles *= 4) {
        label_below(page, log((double)cycles) / log((double)length), (double)cycles);
    }
    write_curve(page, "original", original, length, decades);
    write_curve(page, "error", error, length, decades);
    fputs("</svg></figure>\n", page);
}
