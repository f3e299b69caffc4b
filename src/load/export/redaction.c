#include "load/export/redaction.h"

#include "io/json/json_tree.h"

#define EVENT_START "data: "

/* One text. */
struct part {
    json_object *document; /* owned; NULL if the text is plain */
    bool is_changed;
};

/* A string of a part, or all of a plain one. */
struct fragment {
    json_object *string; /* NULL for a plain part */
    size_t part, strand;
    size_t start, size; /* in the strand's text */
};

/* The strings that are at one place in all parts, joined: such as the content of one choice. */
struct strand {
    buffer text;
    bool *is_secret; /* for each byte of the text */
};

struct redaction {
    const struct secrets *secrets;
    bool is_request;
    struct arena *arena;
    ARRAY(struct part) parts;
    ARRAY(struct fragment) fragments;
    ARRAY(struct strand) strands;
    struct pool places; /* gives the index in `strands` */
    buffer place;       /* the path to the value that is being walked */
};

static void add_fragment(struct redaction *work, json_object *string, struct slice text)
{
    uint32_t id = pool_intern(&work->places, buffer_text(&work->place), work->place.count);
    array_extend(&work->strands, (size_t)id + 1);
    buffer *joined = &work->strands.items[id].text;
    array_push(&work->fragments,
               (struct fragment){string, work->parts.count - 1, id, joined->count, text.size});
    buffer_append(joined, text.bytes, text.size);
}

/* Choices and tool calls take turns in a stream, and each says which it is by its "index". */
static void walk(struct redaction *work, json_object *value)
{
    if (json_object_is_type(value, json_type_string))
        add_fragment(work, value, json_tree_as_string(value));
    for (size_t i = 0; i < json_tree_length(value); i++)
        walk(work, json_tree_at(value, i));
    size_t length = work->place.count;
    int index = json_object_get_int(json_tree_get(value, "index"));
    json_tree_for_each(member, value)
    {
        buffer_append(&work->place, (const char *)&index, sizeof index);
        buffer_append_text(&work->place, json_tree_key(member));
        walk(work, json_tree_value(member));
        work->place.count = length;
    }
}

/* NULL unless all of the text, or of its event, is JSON. */
static json_object *parse(struct slice text)
{
    if (slice_starts_with(text, EVENT_START))
        text = slice_between(text.bytes + strlen(EVENT_START), text.bytes + text.size);
    text = slice_trim(text);
    if (!slice_starts_with(text, "{") || !slice_ends_with(text, "}"))
        return NULL;
    return json_tree_parse(text, &(struct error){0});
}

static void add_part(struct redaction *work, struct slice text)
{
    json_object *document = parse(text);
    array_push(&work->parts, (struct part){document});
    if (document)
        walk(work, document);
    else
        add_fragment(work, NULL, text);
}

static void hide_fragment(struct redaction *work, const struct fragment *fragment, struct slice *plain)
{
    const struct strand *strand = &work->strands.items[fragment->strand];
    struct slice text = {buffer_text(&strand->text) + fragment->start, fragment->size};
    bool *is_secret = strand->is_secret + fragment->start;
    if (work->is_request && pool_find(&work->secrets->values, text.bytes, text.size) != POOL_ABSENT)
        memset(is_secret, true, text.size);
    if (!memchr(is_secret, true, text.size))
        return;
    buffer rest = {0};
    secrets_append_unmarked(text, is_secret, &rest);
    if (fragment->string) {
        if (!json_object_set_string_len(fragment->string, rest.items, (int)rest.count))
            memory_check(NULL);
        work->parts.items[fragment->part].is_changed = true;
    } else {
        *plain = (struct slice){arena_copy(work->arena, rest.items, rest.count), rest.count};
    }
    array_free(&rest);
}

/* These members of a choice spell its tokens again, as numbers. */
static void drop_token_numbers(json_object *document)
{
    json_object *choices = json_tree_get(document, "choices");
    for (size_t i = 0; i < json_tree_length(choices); i++) {
        json_object *choice = json_tree_at(choices, i);
        if (!json_object_is_type(choice, json_type_object))
            continue;
        json_object_object_del(choice, "logprobs");
        json_object_object_del(choice, "token_ids");
    }
}

static void rewrite(struct redaction *work, json_object *document, struct slice *text)
{
    drop_token_numbers(document);
    const char *json = json_tree_compact(document);
    if (slice_starts_with(*text, EVENT_START))
        *text = slice_of(arena_printf(work->arena, EVENT_START "%s\n\n", json));
    else
        *text = slice_of(arena_strdup(work->arena, json));
}

static void redact(struct redaction *work, struct slice *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_part(work, *texts[i]);
    array_for_each (strand, &work->strands) {
        strand->is_secret = arena_new(work->arena, bool, strand->text.count + 1);
        secrets_mark(work->secrets, buffer_slice(&strand->text), strand->is_secret);
    }
    array_for_each (fragment, &work->fragments)
        hide_fragment(work, fragment, texts[fragment->part]);
    for (size_t i = 0; i < count; i++) {
        if (work->parts.items[i].is_changed)
            rewrite(work, work->parts.items[i].document, texts[i]);
        json_object_put(work->parts.items[i].document);
    }
    array_for_each (strand, &work->strands)
        array_free(&strand->text);
    array_free(&work->parts);
    array_free(&work->fragments);
    array_free(&work->strands);
    array_free(&work->place);
    pool_free(&work->places);
}

void redact_request(const struct secrets *secrets, struct slice body, buffer *out)
{
    struct arena arena = {0};
    if (!secrets_are_none(secrets))
        redact(&(struct redaction){secrets, true, &arena}, (struct slice *[]){&body}, 1);
    buffer_append(out, body.bytes, body.size);
    arena_free(&arena);
}

void redact_reply(const struct secrets *secrets, struct slice *const *texts, size_t count,
                  struct arena *arena)
{
    if (!secrets_are_none(secrets))
        redact(&(struct redaction){secrets, false, arena}, texts, count);
}
