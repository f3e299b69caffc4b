#include "load/llm/prompts/content.h"

#include "io/json/json_buffer.h"
#include "io/json/json_tree.h"

void content_write_string(struct lap_json *json, struct slice escaped)
{
    lap_json_begin_raw(json);
    buffer_append_text(json->target, "\"");
    buffer_append(json->target, escaped.bytes, escaped.size);
    buffer_append_text(json->target, "\"");
}

static void write_image_member(struct lap_json *json, const char *key, const char *scheme,
                               struct images *images)
{
    lap_json_key(json, key);
    lap_json_begin_raw(json);
    buffer_printf(json->target, "\"%s", scheme);
    images_append_next(images, json->target);
    buffer_append_text(json->target, "\"");
}

static void write_image(struct lap_json *json, enum llm_api api, struct images *images)
{
    static const char scheme[] = "data:image/png;base64,";
    lap_json_begin_object(json);
    if (api == API_RESPONSES) {
        lap_json_string_member(json, "type", "input_image");
        lap_json_string_member(json, "detail", "auto");
        write_image_member(json, "image_url", scheme, images);
    } else if (api == API_MESSAGES) {
        lap_json_string_member(json, "type", "image");
        lap_json_begin_object_member(json, "source");
        lap_json_string_member(json, "type", "base64");
        lap_json_string_member(json, "media_type", "image/png");
        write_image_member(json, "data", "", images);
        lap_json_end_object(json);
    } else {
        lap_json_string_member(json, "type", "image_url");
        lap_json_begin_object_member(json, "image_url");
        write_image_member(json, "url", scheme, images);
        lap_json_end_object(json);
    }
    lap_json_end_object(json);
}

void content_write(struct lap_json *json, enum llm_api api, const struct content *content)
{
    if (!content->parts && content->image_count == 0) {
        content_write_string(json, content->text);
        return;
    }
    lap_json_begin_array(json);
    if (content->text.size) {
        lap_json_begin_object(json);
        lap_json_string_member(json, "type", api == API_RESPONSES ? "input_text" : "text");
        lap_json_key(json, "text");
        content_write_string(json, content->text);
        lap_json_end_object(json);
    }
    if (content->parts)
        lap_json_raw(json, content->parts);
    for (int64_t i = 0; i < content->image_count; i++)
        write_image(json, api, content->images);
    lap_json_end_array(json);
}

void content_append_plain(buffer *escaped, struct slice plain)
{
    if (plain.size == 0)
        return;
    buffer quoted = {0};
    json_buffer_append_string(&quoted, plain);
    if (escaped->count)
        buffer_append_text(escaped, " ");
    buffer_append(escaped, quoted.items + 1, quoted.count - 2);
    array_free(&quoted);
}
