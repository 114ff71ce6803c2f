#include "script.h"

#include "windows.h"

enum {
    ROW_UNIT = 4,
    ALIGNMENT = 64,
    MOST_HALVINGS = 32
};

static size_t real_size(const wc_script *script) {
    return wc_is_double(script->scene.type) ? 8 : 4;
}

void *wc_script_advance(const wc_script *script, const void *reals, size_t count) {
    return (void *)((uintptr_t)reals + count * real_size(script));
}

void wc_script_begin(wc_script *script, wc_type type, const wc_quantizer *quantizer, int exponent) {
    script->scene.type = type;
    script->scene.quantizer = *quantizer;
    script->scene.middle = quantizer->low / 2 + quantizer->high / 2;
    script->scene.unit = ldexp(1, exponent);
}

void *wc_script_take_reals(wc_script *script, size_t count) {
    void *taken = (void *)(script->scratch + script->used);
    script->used += wc_round_up(count * real_size(script), ALIGNMENT);
    return taken;
}

wc_view wc_script_take(wc_script *script, const uint32_t extent[3]) {
    size_t pitch = wc_round_up(extent[2], extent[2] > 2 * ROW_UNIT ? ROW_UNIT : 1), plane = pitch * extent[1];
    return (wc_view){
        wc_script_take_reals(script, plane * extent[0]), {extent[0], extent[1], extent[2]}, plane, pitch};
}

void wc_script_add(wc_script *script, wc_op *op, const uint32_t size[3]) {
    memmove(op->size, size, sizeof op->size);
    if (script->perform && wc_points(size))
        script->perform(script, op);
}

wc_view wc_script_load(wc_script *script, const wc_view *values, const uint32_t extent[3]) {
    wc_op op = {.kind = WC_OP_LOAD, .from = *values, .to = wc_script_take(script, extent)};
    wc_script_add(script, &op, extent);
    return op.to;
}

void wc_script_fill(wc_script *script, const wc_view *from, const wc_view *to, const wc_view *coarse,
                    int axes, const uint32_t skip[3], int order) {
    wc_op op = {.kind = WC_OP_FILL, .order = order, .from = *from, .to = *to, .other = *coarse, .axes = axes};
    memcpy(op.skip, skip, sizeof op.skip);
    wc_script_add(script, &op, to->extent);
}

void wc_script_fill_alone(wc_script *script, const wc_view *values, int axes) {
    wc_view means[MOST_HALVINGS + 1] = {*values};
    int count = 0;
    for (;; count++) {
        wc_site site = wc_site_alone(means[count].extent);
        wc_region halved = wc_halve_region(&site.chunk, axes);
        if (wc_points(halved.extent) == wc_points(means[count].extent))
            break;
        means[count + 1] = wc_script_take(script, halved.extent);
        wc_op op = {
            .kind = WC_OP_MEAN, .order = count, .from = means[count], .to = means[count + 1], .axes = axes};
        wc_script_add(script, &op, halved.extent);
    }
    for (; count >= 0; count--)
        wc_script_fill(script, &means[count], &means[count], &means[count + 1], axes, (uint32_t[3]){0},
                       -count);
}

size_t wc_script_used_reals(const wc_script *script) {
    return script->used / real_size(script);
}
