/* PyTorch's mark of a step, in any format. */
#pragma once

#include "io/json/json_number.h"

/* If the name is ProfilerStep#N, folds it into ProfilerStep* and stores N. */
static inline bool step_name_fold(struct slice *name, int64_t *number)
{
    static const char prefix[] = "ProfilerStep#";
    if (!slice_starts_with(*name, prefix) || name->size == strlen(prefix))
        return false;
    struct slice digits = {name->bytes + strlen(prefix), name->size - strlen(prefix)};
    for (size_t i = 0; i < digits.size; i++) {
        if (!is_digit(digits.bytes[i]))
            return false;
    }
    *number = json_scale_number(digits, 0);
    *name = slice_of("ProfilerStep*");
    return true;
}
