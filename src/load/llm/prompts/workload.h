/* A workload says what the requests to a language model hold. Each is one file: made-up prompts, or one sort
 * of record in a file of prompts. It knows nothing of servers, of timing or of a chat's history. */
#pragma once

#include "io/json/json_tree.h"
#include "load/llm/prompts/content.h"
#include "load/llm/prompts/lengths.h"
#include "load/llm/prompts/records.h"
#include "load/llm/prompts/words.h"

/* What the user chose. */
struct prompt_options {
    struct token_length input, output;
    bool has_output;       /* `output` was given, and is not only the default */
    int64_t prefix_tokens; /* the length of a prefix that prompts share */
    int64_t prefix_count;
    int64_t block_tokens; /* for each hash id of a trace */
    int64_t turns;        /* the most in a chat */
    int64_t think_ns;     /* the pause between them */
    int64_t image_count, image_width, image_height;
    int64_t batch_size; /* texts in a request for embeddings or a ranking */
    int64_t seed;
    const char *path;       /* a file of prompts, or NULL to make them up */
    text_list extra_bodies; /* JSON objects whose members go into every request */
    bool is_unstreamed;
};

/* What every workload works with. The struct prompts owns it. */
struct workload_state {
    struct prompt_options options;
    enum llm_api api;
    json_object *extra; /* the members of all --extra-body */
    struct words words;
    struct images images;
    uint64_t length_seed; /* the same at the start of each level, so that all do the same work */
    uint64_t pass_seed;   /* new each time that the file is begun */
    buffer scratch;
};

/* What a workload finds out about a record before the load. */
struct record_facts {
    int64_t input_tokens;  /* 0 if only the server can tell */
    int64_t output_tokens; /* 0 if the record leaves it to --output-tokens */
    const char *skipped;   /* why it is not sent, as "with no turn"; or NULL */
};

/* One request, as a workload writes it. The struct prompts owns it, and empties it each time. */
struct turn {
    int64_t number;              /* in its chat, from 0 */
    const struct record *record; /* of a first turn from a file; otherwise NULL */
    buffer *notes;               /* the chat's, in which the workload keeps what its later turns need */

    buffer text;           /* the user's words, escaped. It may hold a start already, such as a prefix */
    buffer messages;       /* whole messages, as elements of a list, in place of `text` */
    buffer members;        /* of the body, beside those of every request */
    bool has_model;        /* "model" is among them */
    int64_t output_tokens; /* 0 to draw them from --output-tokens */
    bool has_next;         /* the chat could go on */
};

/* One for each workload, in static storage. */
struct workload {
    /* These two are NULL if it reads no file. `inspect` fails on a record that cannot be sent. */
    bool (*claims)(const struct record *record);
    bool (*inspect)(struct workload_state *state, const struct record *record, struct record_facts *facts,
                    struct error *err);
    /* A record has passed `inspect`, and is not skipped. */
    void (*write_turn)(struct workload_state *state, struct turn *turn);

    const char *const *members; /* those that it uses, up to a NULL; NULL if others are not worth a warning */
    bool has_own_text;          /* which needs words before it to differ when it comes again */
    bool shares_prefixes;       /* on purpose */
    bool has_turns;
};

extern const struct workload workload_made_up, workload_own_lines, workload_sharegpt, workload_mooncake;
