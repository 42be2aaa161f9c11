/* A table of fields describes a record once, for XML, the database, copying and freeing. A new
 * field is one member and one row. A table ends with a zeroed row. */
#pragma once

#include "lib/util/error.h"
#include "lib/util/text.h"

enum field_type { FIELD_TEXT, FIELD_REAL, FIELD_INT, FIELD_BOOL, FIELD_STRINGS };

enum field_flag {
    /* The views: the messages, files and tables in which a field appears. */
    FROM_SERVER = 1 << 0,
    TO_SERVER = 1 << 1,
    IN_STORE = 1 << 2,
    IN_GUI = 1 << 3,
    IN_FILE = 1 << 4,
    IN_EXTENDED = 1 << 5, /* Gleaner's additions to GUI RPC, for the callers that ask for them */
    IN_STATE = 1 << 7,    /* client_state.xml */
    EVERYWHERE = 0xff,
    /* How it is written. */
    AS_NUMBER = 1 << 8, /* a boolean as 0 or 1, not as <flag/> or nothing */
    AS_LINES = 1 << 9,  /* see xml_lines */
    IF_SET = 1 << 10,   /* left out when empty or zero */
    AS_WHOLE = 1 << 11, /* a real with no decimals, for readers that expect a large integer */
    IS_TIME = 1 << 12,  /* on the monotonic clock in memory, and as wall time everywhere else */
    AS_RAW = 1 << 13,   /* see xml_raw */
};

struct field {
    const char *name;
    size_t offset;
    enum field_type type;
    unsigned flags;
};

/* clang-format off */
#define FIELD_AS(name, record, member, flags)                                             \
    { name, offsetof(record, member),                                                     \
      _Generic(((record *)0)->member, char *: FIELD_TEXT, double: FIELD_REAL,             \
               int: FIELD_INT, bool: FIELD_BOOL, struct strings: FIELD_STRINGS), flags }
/* clang-format on */
#define FIELD(record, member, flags) FIELD_AS(#member, record, member, flags)

/* The member that a field describes, as a `type`. */
#define FIELD_VALUE(type, field, record) (*(type *)((char *)(record) + (field)->offset))

/* The value of a real field as it is stored or shown, so wall time for IS_TIME. A time of 0
 * means "none" and stays 0. */
static inline double field_real(const struct field *field, const void *record, double wall_offset)
{
    double value = FIELD_VALUE(double, field, record);
    return field->flags & IS_TIME && value > 0 ? value + wall_offset : value;
}

const struct field *field_find(const struct field *, unsigned view, const char *name);
/* Sets a field from text, or adds to a list. Empty text is 0, "" or true. A value that does not
 * suit the type is an error and changes nothing. */
bool field_parse(const struct field *, void *record, const char *text, struct error *);
/* Replaces the view's fields of `to` with deep copies. */
void fields_copy(const struct field *, unsigned view, void *to, const void *from);
void fields_free(const struct field *, void *record);
