/* Triton's GPU gauges, or a language model's, scraped in the background while a load runs. */
#pragma once

#include "base/pool.h"
#include "load/client.h"
#include "load/levels.h"
#include "load/server/gauges.h"

/* Set the endpoint and the interval, and zero the rest. The session owns it. */
struct server_metrics {
    struct endpoint endpoint;
    int64_t interval_ns;

    struct load_report *report;  /* borrowed, for its arena and its warnings */
    struct transport *transport; /* NULL until it is opened */
    struct call call;
    buffer head;            /* the request of every scrape */
    bool is_scraping;       /* `call` is under way */
    int64_t next_scrape_ns; /* 0 before the first tick */
    ARRAY(struct gpu_reading {
        int64_t at_ns;
        uint32_t gpu; /* an id in `uuids` */
        enum gauge gauge;
        double value;
    }) readings;
    struct pool uuids;
    gauge_log llm_readings;
};

/* Scrapes once, so that a wrong address is an error at the start. Close it whatever the result. */
bool server_metrics_open(struct server_metrics *metrics, struct client *client, struct load_report *report,
                         struct error *err);

/* Starts a scrape if one is due. Returns when the next will be. */
int64_t server_metrics_tick(struct server_metrics *metrics, int64_t now);

/* Scrapes now, and waits for it. */
void server_metrics_refresh(struct server_metrics *metrics, struct client *client);

/* Drops the readings before `ns`, but for those of the last scrape. */
void server_metrics_forget(struct server_metrics *metrics, int64_t ns);

/* Sets the level's GPUs from the scrapes between the two times, or else from the last one. */
void server_metrics_summarize(struct server_metrics *metrics, int64_t start_ns, int64_t end_ns,
                              struct load_level *level);

void server_metrics_close(struct server_metrics *metrics);
