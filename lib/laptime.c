#include <laptime/laptime.h>

const char *lap_version(void)
{
    return LAP_VERSION;
}

const char *lap_status_text(lap_status status)
{
    switch (status) {
    case LAP_OK:
        return "no error";
    case LAP_ERROR_MEMORY:
        return "out of memory";
    case LAP_ERROR_ARGUMENT:
        return "an argument is out of range";
    }
    return "unknown status";
}
