#include "trace/kinds/kernel_names.h"

#include "trace/kinds/kind_rules.h"
#include "trace/kinds/symbols.h"
#include "trace/kinds/words.h"

/* Inductor names a kernel after all that it fused, and after the operators that made its inputs. So its
 * prefix decides. */
static enum kind kind_of_inductor(const char *name)
{
    if (text_starts_with(name, "triton_poi_"))
        return KIND_ELEMENTWISE;
    if (text_starts_with(name, "triton_for_"))
        return KIND_OPTIMIZER;
    if (text_starts_with(name, "triton_tem_")) {
        if (words_include(name, "attention flex"))
            return KIND_ATTENTION;
        return words_include(name, "convolution conv") ? KIND_CONVOLUTION : KIND_MATMUL;
    }
    if (!text_starts_with(name, "triton_red_") && !text_starts_with(name, "triton_per_") &&
        !text_starts_with(name, "triton_spl_"))
        return KIND_OTHER;
    static const char *const norms[] = {"*layer_norm*", "*batch_norm*", "*group_norm*", "*instance_norm*",
                                        "*rms_norm*"};
    if (text_matches_any(norms, COUNT_OF(norms), name))
        return KIND_NORMALISATION;
    return strstr(name, "softmax") ? KIND_SOFTMAX : KIND_REDUCTION;
}

/* DeepEP calls its exchanges "dispatch" and "combine", which say nothing by themselves. */
static bool is_expert_exchange(const struct symbol *symbol)
{
    bool is_deep_ep = slice_contains(symbol->scope, "deep_ep") || slice_contains(symbol->scope, "dpsk::ep") ||
                      slice_contains(symbol->scope, "4dpsk2ep");
    return is_deep_ep && !slice_contains(symbol->function, "layout");
}

/* How data are loaded and tiled says nothing of what is done with them. */
static bool is_policy(struct slice argument)
{
    static const char *const words[] = {"Load",     "Store",  "Policy", "Tile",      "Offset",
                                        "Iterator", "Array",  "Copy_",  "TiledCopy", "Info",
                                        "Layout",   "Stride", "Shape"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (slice_contains(argument, words[i]))
            return true;
    }
    return false;
}

/* The kind of the first template argument that has one, which is stored in `*functor`. */
static enum kind kind_of_arguments(struct symbol symbol, enum name_scope scope, struct slice *functor)
{
    enum { MOST_ARGUMENTS = 48 };
    symbol.details = symbol.arguments;
    struct slice argument;
    for (int i = 0; i < MOST_ARGUMENTS && symbol_next_detail(&symbol, &argument); i++) {
        enum kind kind = is_policy(argument) ? KIND_OTHER : kind_rules_match(argument, scope, KIND_OTHER);
        if (kind != KIND_OTHER && kind != KIND_FUSION && kind != KIND_MEMORY) {
            *functor = argument;
            return kind;
        }
    }
    return KIND_OTHER;
}

/* Composable Kernel runs every kernel through one function, whose first class says what it is. */
static bool find_tile_kernel(struct symbol symbol, struct slice *functor)
{
    symbol.details = symbol.arguments;
    for (struct slice argument;
         slice_is(symbol.function, "kentry") && symbol_next_detail(&symbol, &argument);) {
        if (slice_contains(argument, "Kernel")) {
            *functor = argument;
            return true;
        }
    }
    return false;
}

/* `*functor` is set if a template argument decided. */
static enum kind kind_of_symbol(const char *name, const struct symbol *symbol, struct slice *functor)
{
    enum kind of_scope = kind_rules_match(symbol->scope, SCOPE_KERNEL, KIND_OTHER);
    if (is_expert_exchange(symbol))
        return KIND_COMMUNICATION;
    if (find_tile_kernel(*symbol, functor))
        return kind_rules_match(*functor, SCOPE_KERNEL, KIND_OTHER);
    /* A long list of settings is a name without parts. */
    struct slice function =
        symbol->form == SYMBOL_SETTINGS ? symbol_without_parameters(name) : symbol->function;
    enum kind kind = kind_rules_match(function, SCOPE_KERNEL, KIND_OTHER);
    if (of_scope == KIND_COMMUNICATION && !kind_is_product(kind))
        return of_scope;
    if (kind == KIND_ELEMENTWISE && slice_contains(function, "elementwise")) {
        enum kind of_functor = kind_of_arguments(*symbol, SCOPE_FUNCTOR, functor);
        if (of_functor != KIND_OTHER)
            return of_functor;
        /* Any other functor leaves the kind as it is, but still names the kernel. */
        kind_of_arguments(*symbol, SCOPE_KERNEL, functor);
        return kind;
    }
    if (kind != KIND_OTHER && kind != KIND_FUSION)
        return kind;
    /* On its own, "norm" is a reduction, but a namespace of that name holds a model's norms. */
    if (of_scope == KIND_REDUCTION && slice_contains(symbol->scope, "norm"))
        return KIND_NORMALISATION;
    if (of_scope != KIND_OTHER && of_scope != KIND_FUSION)
        return of_scope;
    enum kind of_arguments = kind_of_arguments(*symbol, SCOPE_KERNEL, functor);
    return of_arguments == KIND_OTHER ? kind : of_arguments;
}

enum kind kernel_name_kind(const char *name)
{
    enum kind kind = kind_of_inductor(name);
    if (kind != KIND_OTHER)
        return kind;
    struct symbol symbol = symbol_parse(name);
    return kind_of_symbol(name, &symbol, &(struct slice){0});
}

/* Up to a part such as _128x64 or _tilesize128x64. */
static struct slice without_tile_size(struct slice function)
{
    size_t part = 0;
    for (size_t i = 1; i + 1 < function.size; i++) {
        if (function.bytes[i] == '_')
            part = i;
        if (part && function.bytes[i] == 'x' && is_digit(function.bytes[i - 1]) &&
            is_digit(function.bytes[i + 1]))
            return (struct slice){function.bytes, part};
    }
    return function;
}

/* A function that says nothing by itself, such as CUTLASS's Kernel2, is known by its functor. */
const char *kernel_name_family(const char *name, buffer *family)
{
    struct symbol symbol = symbol_parse(name);
    struct slice functor = {0};
    if (kind_of_inductor(name) == KIND_OTHER)
        kind_of_symbol(name, &symbol, &functor);
    struct slice shown = symbol.function.size ? symbol.function : slice_of(name);
    if (functor.size > (slice_starts_with(shown, "Kernel") ? 0 : strlen("gemm")))
        shown = functor;
    shown = without_tile_size(shown);
    family->count = 0;
    buffer_append(family, shown.bytes, shown.size);
    return buffer_text(family);
}
