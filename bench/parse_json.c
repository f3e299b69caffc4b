/* The peer of bench/compare.py: json-c parses each file, and nothing else happens. */
#include <json_util.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (!json_object_from_file(argv[i]))
            return 1;
    }
    return 0;
}
