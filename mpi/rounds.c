#include "rounds.h"

#include <pthread.h>

typedef struct worker {
    const wc_rounds *rounds;
    uint64_t round;
    wc_error error;
} worker;

static void *work(void *argument) {
    worker *self = argument;
    self->rounds->compute(self->rounds->user, self->round, &self->error);
    return NULL;
}

static void run_round(const wc_job *job, wc_team *team, const wc_rounds *rounds, uint64_t round) {
    worker helper = {.rounds = rounds, .round = round};
    pthread_t thread;
    bool started = job->threaded && rounds->count > 1 && pthread_create(&thread, NULL, work, &helper) == 0;
    if (round > 0 && rounds->store)
        rounds->store(rounds->user, round - 1);
    if (round + 1 < rounds->count && !team->failed)
        rounds->load(rounds->user, round + 1);
    if (started)
        pthread_join(thread, NULL);
    else
        work(&helper);
    if (wc_team_is_well(team))
        team->error = helper.error;
}

bool wc_rounds_run(wc_job *job, wc_team *team, const wc_rounds *rounds) {
    if (rounds->count == 0 || !wc_team_proceed(team))
        return !team->failed;
    rounds->load(rounds->user, 0);
    for (uint64_t round = 0; round < rounds->count && wc_team_proceed(team); round++) {
        run_round(job, team, rounds, round);
        job->timing.rounds++;
        if (team == &job->all)
            wc_job_report(job, rounds->share_before + rounds->share * (double)round / (double)rounds->count);
    }
    if (wc_team_agree(team) && rounds->store)
        rounds->store(rounds->user, rounds->count - 1);
    return wc_team_agree(team);
}
