/* The classic transforms without the codec, so that they can be checked and timed alone. */
#include "codec/backend.h"
#include "script.h"

typedef struct bare {
    const wc_bare_transform *call;
    bool forward;
    wc_basis basis;
} bare;

static void write_bare(const void *user, size_t index, wc_script *script) {
    const bare *self = user;
    const wc_view *values = &self->call->values[index];
    wc_plan plan;
    memset(&plan, 0, offsetof(wc_plan, layout));
    plan.type = self->call->type;
    plan.basis = &self->basis;
    plan.site = wc_site_alone(values->extent);
    wc_layout_windows(&plan.layout, plan.basis, &plan.site, false);
    wc_script_transform(script, &plan, values, self->call->coefficients[index], self->forward);
}

wc_status wc_transform_bare(wc_context *context, const wc_bare_transform *call, size_t count, bool forward) {
    bare self = {call, forward, {.transform = call->transform}};
    for (int axis = 0; axis < 3; axis++)
        self.basis.levels[axis] = (uint8_t)call->levels[axis];
    wc_errands errands = {write_bare, &self, &self.basis, wc_points(call->values->extent), NULL};
    return context->backend->perform(context, &errands, count);
}
