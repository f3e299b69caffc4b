/* The one table of patterns behind `kind`. */
#pragma once

#include "base/text.h"
#include "trace/vocabulary.h"

/* The sorts of name that a rule can be trusted on. */
enum name_scope {
    SCOPE_OPERATOR = 1,   /* host operators, and Python's built-in functions */
    SCOPE_KERNEL = 2,     /* device work */
    SCOPE_ANNOTATION = 4, /* ranges that users name: "attention" around a block is not attention itself */
    SCOPE_FRAME = 8,      /* Python functions */
    SCOPE_LAUNCH = 16,    /* calls of a device's runtime */
    SCOPE_COMPILER = 32,
    SCOPE_CALCULATOR = 64,
    SCOPE_SYSTEM = 128,
    SCOPE_FUNCTOR = 256, /* the template arguments of a kernel that only applies one to each element */
};

/* The kind of the first rule of that scope which matches, or `otherwise`. Any thread may call it. */
enum kind kind_rules_match(struct slice name, enum name_scope scope, enum kind otherwise);
