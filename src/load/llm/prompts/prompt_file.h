/* The file of --prompts: a survey of all of it, and then its records in turn, over and over. */
#pragma once

#include "load/levels.h"
#include "load/llm/prompts/workload.h"

/* When --fixed-schedule sends a record. */
struct timed_record {
    int64_t timestamp_ns;
    struct record_place place;
};

/* What a pass over the file found. */
struct survey {
    bool is_whole;            /* it got to the end */
    size_t count;             /* of the records that can be sent */
    double mean_input_tokens; /* of the first of them; 0 if only the server can tell */
    double mean_output_tokens;
    bool shares_prefixes;
    uint64_t digest; /* of the records, however they were saved */
};

/* prompt_file_open fills a zeroed one. It borrows the state and the report, which takes its warnings. */
struct prompt_file {
    struct workload_state *state;
    struct load_report *report;
    struct records records;
    struct survey survey;
    ARRAY(struct timed_record) schedule; /* in order of time; empty without --fixed-schedule */
    bool is_out_of_order;                /* so the schedule says which record is next */
    size_t taken_count;                  /* records since the start of this pass */
};

/* Checks the records, but past the first 8 MiB for no more than a second, unless `needs_schedule`. Errors
 * name the file. Close it whatever the result. */
bool prompt_file_open(struct prompt_file *file, struct workload_state *state, struct load_report *report,
                      bool needs_schedule, struct error *err);

/* After the load: completes the survey of a file that was too long for it. */
void prompt_file_finish(struct prompt_file *file);

/* The next record will be the first. */
static inline void prompt_file_restart(struct prompt_file *file)
{
    file->taken_count = 0;
}

/* The next record that can be sent, and its workload. After the last comes the first. */
bool prompt_file_next(struct prompt_file *file, const struct record **record,
                      const struct workload **workload, struct error *err);

void prompt_file_close(struct prompt_file *file);
