/* The state of a load, which generator.c drives and counting.c counts. */
#pragma once

#include "base/list.h"
#include "load/export/export.h"
#include "load/generator/health.h"
#include "load/generator/schedule.h"
#include "load/generator/sequences.h"
#include "load/generator/users.h"
#include "load/window.h"

/* A budget that never runs out. */
#define ENDLESS INT64_MAX

/* One stretch of load: a warm-up, a ramp or a measurement. */
struct phase {
    enum load_mode mode;
    double level;        /* a concurrency or a rate */
    int64_t budget;      /* how many requests to send */
    int64_t duration_ns; /* how long to send; 0 for no limit */
    bool is_ramp;        /* the load rises over the duration */
    bool is_counted;
};

/* The session owns it, sets the fields up to `max_in_flight`, and calls generator_open. It borrows what it
 * points to, but for the requests on its lists. */
struct generator {
    struct client *client;
    struct requests *requests;
    struct sequences *sequences; /* NULL for a stateless model */
    struct export *export;       /* or NULL */
    struct load_report *report;  /* for its plan; it takes the records of a language model's requests */
    struct schedule schedule;
    struct health health;
    size_t max_in_flight; /* in an open loop; what falls due beyond it waits, and that wait counts */

    struct phase phase;
    struct window *window; /* where requests are counted, or NULL; measure.c sets it */
    size_t in_flight;
    int64_t budget;       /* requests still to send */
    int64_t first_due_ns; /* of the first request since generator_start */
    int64_t last_end_ns;  /* when the latest request ended */
    int64_t stop_ns;      /* when the phase's duration is over, or INT64_MAX */
    double ramp_tokens;   /* that came for the ramp's requests once the measurement had begun */
    int64_t held_back;    /* times that a request had to wait for max_in_flight */

    struct users users;
    uint64_t sent_count;       /* in this phase */
    bool is_sending;           /* guards against sending from inside a send */
    bool is_closing_sequences; /* the level is over, and only the ends of sequences are sent */
    int64_t resume_ns;         /* after a failure, a closed loop sends nothing before this */
    size_t next_payload;
    uint32_t request_count;       /* active or idle; it numbers the exchanges' slots */
    struct list active;           /* in flight, oldest first */
    struct list to_cancel;        /* those of them that are to be cancelled, oldest first */
    ARRAY(struct request *) idle; /* kept for their memory */
};

/* A request in flight. The generator owns it, and uses it again. */
struct request {
    struct exchange exchange; /* first, so that a pointer to it is one to the request */
    struct generator *generator;
    struct sequence_slot *sequence_slot; /* NULL for a stateless model */
    uint64_t order;                      /* of sending, in its phase */
    int64_t due_ns;                      /* its latency runs from here */
    bool is_counted;                     /* it was sent in a measurement */
    bool is_to_cancel;                   /* it is to be cancelled */
    buffer responses;                    /* for the export */
    struct list_link link, cancel_link;
};
