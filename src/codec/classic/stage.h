/* One chunk's classic transform, as its scripts are written: its arrays, and the steps between values and
 * coefficients. */
#ifndef WC_STAGE_H
#define WC_STAGE_H

#include "script.h"
#include "windows.h"

/* Arrays are those of the held windows; a DCT has only the first. */
typedef struct wc_stage {
    wc_script *script;
    const wc_plan *plan;
    const wc_work *work;
    bool blocks;
    int last; /* the approximation's depth */
    wc_window window[WC_MAX_TRANSFORM_LEVELS + 1];
    wc_view array[WC_MAX_TRANSFORM_LEVELS + 1];
    int stacked; /* the levels of the stack, each with the array that it halves */
    wc_view stack[WC_MOST_STACK];
    void *coefficients, *scratch;
} wc_stage;

/* `work` may be NULL where there are no residuals. */
void wc_stage_set(wc_stage *self, wc_script *script, const wc_plan *plan, const wc_work *work);
const wc_level *wc_stage_level(const wc_stage *self, int depth);

/* The part of a level's array that the finer level, or the chunk, takes. */
wc_view wc_stage_needed(const wc_stage *self, int depth);

/* Whether a level's lifting will do the step of this kind too. */
bool wc_stage_fuses(const wc_stage *self, wc_op_kind kind, int depth);

/* Gives a step a level of the layout, with its residuals. */
void wc_stage_attach(const wc_stage *self, wc_op *op, int index);
wc_op wc_stage_op(const wc_stage *self, wc_op_kind kind, int depth);
void wc_stage_lines(const wc_stage *self, wc_op_kind kind, const wc_view *view, int axis, uint32_t length);
void wc_stage_blocks(const wc_stage *self, bool forward);

/* The first level's points, in units and filled, or else as they are. A seamless job's next window follows.
 */
wc_view wc_stage_source(wc_stage *self, const wc_chunk_job *job, const wc_view **windows, bool *raw);

/* `next` is what becomes of the details. */
void wc_stage_analyse(wc_stage *self, const wc_chunk_job *job, wc_op_kind next);

/* `last`, if any, is the step on the result, which this adds or fuses. */
void wc_stage_synthesise(const wc_stage *self, wc_op *last);

#endif
