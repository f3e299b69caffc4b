/* A toy inference runtime that measures itself, and prints its metrics.
 *
 *     LAPTIME_SPANS=trace.json ./instrumented > metrics.prom
 *     laptime report trace.json
 *     laptime report metrics.prom
 *
 * Built with SERVES_METRICS and given --serve, it serves them instead, until its standard input ends. */
#include <laptime/saved_model.h>
#include <laptime/spans.h>
#ifdef SERVES_METRICS
#include <laptime/http.h>
#endif

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORKERS = 2, REQUESTS = 100, SIZE = 48 };

static lap_family *requests;
static lap_histogram *batch_sizes;

static void check(lap_status status)
{
    if (status != LAP_OK) {
        fprintf(stderr, "liblaptime: %s\n", lap_status_text(status));
        exit(EXIT_FAILURE);
    }
}

static void multiply(float (*state)[SIZE], int batch)
{
    LAP_SPAN("matmul");
    for (int row = 0; row < batch * SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            for (int k = 0; k < SIZE; k++)
                state[row % SIZE][column] += state[row % SIZE][k] * state[k][column] / SIZE;
}

static void *work(void *model)
{
    float state[SIZE][SIZE] = {{0}};
    lap_counter *served = NULL;
    check(lap_counter_get(requests, (const char *[]){model}, &served));
    for (int id = 0; id < REQUESTS; id++) {
        int batch = 1 + id % 4;
        LAP_SPAN_AS(span, "request");
        lap_span_set_request(&span, (uint64_t)id);
        lap_span_add_number(&span, "batch", batch);
        multiply(state, batch);
        lap_counter_add(served, 1);
        lap_histogram_observe(batch_sizes, batch);
    }
    return state[0][0] > 0 ? model : NULL;
}

static void register_metrics(lap_registry *registry)
{
    lap_family *family = NULL;
    check(lap_family_get(
        registry,
        &(lap_family_spec){LAP_COUNTER, "toy_requests", "Requests served.", (const char *[]){"model", NULL}},
        &requests));
    check(lap_family_get(registry,
                         &(lap_family_spec){LAP_HISTOGRAM, "toy_batch_size", "Rows in a request.",
                                            .bound_count = 4, .first_bound = 1, .growth = 2},
                         &family));
    check(lap_histogram_get(family, NULL, &batch_sizes));

    lap_model_metrics *loading = NULL;
    check(lap_model_metrics_new(registry, &loading));
    lap_counter_add(lap_saved_model_read_count(loading, "2"), 1);
    check(lap_string_gauge_set(lap_saved_model_read_path(loading), "models/\"toy\"\n1"));
    lap_histogram_observe(lap_checkpoint_read_durations(loading, "checkpoint_v2"), 1500);
    lap_model_metrics_free(loading);
}

#ifdef SERVES_METRICS
static void serve(const lap_registry *registry)
{
    lap_server *server = NULL;
    check(lap_server_start(registry, NULL, &server));
    printf("http://127.0.0.1:%d/metrics\n", lap_server_port(server));
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    lap_server_stop(server);
}
#endif

static void print(const lap_registry *registry)
{
    char *text = NULL;
    check(lap_registry_render(registry, LAP_PROMETHEUS_TEXT, &text, NULL));
    fputs(text, stdout);
    free(text);
}

int main(int argc, char **argv)
{
    static char models[WORKERS][8] = {"small", "large"};
    pthread_t workers[WORKERS];
    lap_registry *registry = lap_registry_new();
    register_metrics(registry);
    for (int i = 0; i < WORKERS; i++)
        check(pthread_create(&workers[i], NULL, work, models[i]) == 0 ? LAP_OK : LAP_ERROR_SYSTEM);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);

    if (argc < 2 || strcmp(argv[1], "--serve") != 0)
        print(registry);
#ifdef SERVES_METRICS
    else
        serve(registry);
#endif
    lap_registry_free(registry);
    return 0;
}
