#include "cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>

/* getopt_long returns a letter, OPERAND, or FIRST_CODE plus the index of a long option. */
enum { OPERAND = 1, FIRST_CODE = 256, HELP_COLUMN = 28 };

static const struct option_row help_row = {"help", 'h', OPTION_FLAG, 0, NULL, "print this help"};

struct parser {
    ARRAY(struct target {
        const struct option_row *row;
        void *field;
    }) targets;
    ARRAY(struct option) long_options;
    buffer letters;
};

static void add_target(struct parser *parser, const struct option_row *row, void *field)
{
    bool has_value = row->type != OPTION_FLAG;
    array_push(&parser->long_options,
               (struct option){row->name, has_value, NULL, FIRST_CODE + (int)parser->targets.count});
    array_push(&parser->targets, (struct target){row, field});
    if (row->letter)
        buffer_printf(&parser->letters, "%c%s", row->letter, has_value ? ":" : "");
}

static const struct target *find_target(const struct parser *parser, int code)
{
    array_for_each (target, &parser->targets) {
        if (code == FIRST_CODE + (target - parser->targets.items) || (code && code == target->row->letter))
            return target;
    }
    return NULL;
}

static bool store(const struct target *target, const char *value, struct arena *arena, struct error *err)
{
    char *rest = NULL;
    errno = 0;
    switch (target->row->type) {
    case OPTION_FLAG:
        *(bool *)target->field = true;
        return true;
    case OPTION_TEXT:
        *(const char **)target->field = value;
        return true;
    case OPTION_LIST:
        text_split(arena, value, ',', target->field);
        return true;
    case OPTION_REPEATED:
        array_push((text_list *)target->field, value);
        return true;
    case OPTION_COUNT:
        *(int64_t *)target->field = strtoll(value, &rest, 10);
        return (!*rest && !errno && *(int64_t *)target->field >= 1) ||
               error_set(err, "--%s takes a whole number from 1, not \"%s\"", target->row->name, value);
    case OPTION_NUMBER:
        *(double *)target->field = strtod(value, &rest);
        return (rest != value && !*rest && isfinite(*(double *)target->field)) ||
               error_set(err, "--%s takes a number, not \"%s\"", target->row->name, value);
    }
    return true;
}

static bool refuse(const struct parser *parser, int code, const char *word, struct arena *arena,
                   struct error *err)
{
    const struct target *known = find_target(parser, optopt);
    if (known)
        return error_set(err, "--%s %s", known->row->name, code == ':' ? "needs a value" : "takes no value");
    if (strlen(word) <= 2)
        return error_set(err, "no option %s; see --help", word);
    const char *name = word + strspn(word, "-");
    struct spelling spelling = {.typed = arena_copy(arena, name, strcspn(name, "="))};
    array_for_each (target, &parser->targets)
        spelling_offer(&spelling, target->row->name);
    return error_set(err, "no option %.*s; did you mean --%s?", (int)strcspn(word, "="), word,
                     spelling.nearest);
}

static bool run_parser(const struct parser *parser, int argc, char **argv, struct command_line *line,
                       struct error *err)
{
    optind = 0;
    for (int word = 1, code;
         (code = getopt_long(argc, argv, parser->letters.items, parser->long_options.items, NULL)) != -1;
         word = optind) {
        const struct target *target = find_target(parser, code);
        if (code == OPERAND)
            array_push(&line->operands, optarg);
        else if (!target)
            return refuse(parser, code, argv[word], &line->arena, err);
        else if (!store(target, optarg, &line->arena, err))
            return false;
    }
    for (; optind < argc; optind++)
        array_push(&line->operands, argv[optind]);
    return true;
}

bool options_parse(const struct option_group *groups, void *options, int argc, char **argv,
                   struct command_line *line, struct error *err)
{
    struct parser parser = {0};
    buffer_append_text(&parser.letters, "-:"); /* operands in order, and no messages from getopt */
    for (const struct option_group *group = groups; group->rows; group++) {
        for (const struct option_row *row = group->rows; row->name; row++)
            add_target(&parser, row, (char *)options + group->offset + row->offset);
    }
    add_target(&parser, &help_row, &line->wants_help);
    array_push(&parser.long_options, (struct option){0});

    bool ok = run_parser(&parser, argc, argv, line, err);
    array_free(&parser.targets);
    array_free(&parser.long_options);
    array_free(&parser.letters);
    return ok;
}

static void write_row(const struct option_row *row, FILE *out)
{
    int width = row->letter ? fprintf(out, "  -%c, ", row->letter) : fprintf(out, "      ");
    width += fprintf(out, "--%s%s%s", row->name, row->value_name ? " " : "",
                     row->value_name ? row->value_name : "");
    if (width + 2 > HELP_COLUMN) {
        fputc('\n', out);
        width = 0;
    }
    fprintf(out, "%*s%s\n", HELP_COLUMN - width, "", row->help);
}

void options_write_help(const struct option_group *groups, FILE *out)
{
    for (const struct option_group *group = groups; group->rows; group++) {
        fprintf(out, "\n%s:\n", group->heading);
        for (const struct option_row *row = group->rows; row->name; row++)
            write_row(row, out);
    }
    write_row(&help_row, out);
}

void options_free(const struct option_group *groups, void *options, struct command_line *line)
{
    for (const struct option_group *group = groups; group->rows; group++) {
        for (const struct option_row *row = group->rows; row->name; row++) {
            if (row->type == OPTION_LIST || row->type == OPTION_REPEATED)
                array_free((text_list *)(void *)((char *)options + group->offset + row->offset));
        }
    }
    array_free(&line->operands);
    arena_free(&line->arena);
}
