/* What every part of liblaptime shares. The library never prints, exits or touches signals. */
#ifndef LAPTIME_LAPTIME_H
#define LAPTIME_LAPTIME_H

#ifdef __cplusplus
#define LAP_API extern "C" __attribute__((visibility("default")))
#define LAP_API_DATA LAP_API
#else
#define LAP_API __attribute__((visibility("default")))
#define LAP_API_DATA extern LAP_API
#endif

/* A call that fails leaves its object as it was. */
typedef enum lap_status {
    LAP_OK = 0,
    LAP_ERROR_MEMORY,   /* memory ran out */
    LAP_ERROR_ARGUMENT, /* an argument is out of range */
    LAP_ERROR_NAME,     /* a metric's name or a label's name is not valid */
    LAP_ERROR_CLASH,    /* the name belongs to a different metric */
    LAP_ERROR_LIMIT,    /* too many label sets, or too long a string */
    LAP_ERROR_SYSTEM,   /* a system call failed, and errno has the cause */
} lap_status;

/* The library's version, such as "0.2.0". */
LAP_API const char *lap_version(void);

/* A few words on a status, in static storage. */
LAP_API const char *lap_status_text(lap_status status);

#endif
