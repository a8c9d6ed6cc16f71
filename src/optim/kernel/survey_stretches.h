/* Surveys the data of large fits. The host combines the stretches. */
#include "optim/kernel/stretch.h"
#include "optim/kernel/survey.h"

KERNEL(GROUP_THREADS) void run(const stretch_arguments arguments) {
    LOCAL_ARRAY real scratch[FINDINGS];
    fit_inputs inputs;
    open_stretch(&arguments, find_stretch(&arguments), &inputs);
    const data_survey data = survey_data(&inputs, scratch);
    if (team_lane() != 0)
        return;
    GLOBAL stretch_survey *found = PLAIN_POINTER(stretch_survey, arguments.results) + group_index();
    found->points = data.points;
    found->valid = data.valid;
    found->has_empty_bin = data.has_empty_bin;
    found->largest.value = data.largest;
}
