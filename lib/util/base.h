/* What every file uses: small macros, translation and allocation. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#ifndef PRINTF_STYLE
#define PRINTF_STYLE printf
#endif
#define PRINTF(format_at, first_at) __attribute__((format(PRINTF_STYLE, format_at, first_at)))

const char *translate(const char *text) __attribute__((format_arg(1)));
const char *translate_plural(const char *one, const char *many, uint64_t count)
    __attribute__((format_arg(1), format_arg(2)));

#define _(text) translate(text)
#define P_(one, many, count) translate_plural(one, many, count)
#define N_(text) text /* marks text in a table; _() translates it where it is shown */

/* The struct that has `pointer` as its `member`, or NULL for NULL. */
#define OWNER(pointer, type, member) ((type *)owner_at(pointer, offsetof(type, member)))

static inline void *owner_at(const void *member, size_t offset)
{
    return member ? (char *)member - offset : NULL;
}

/* Running out of memory is fatal, so the size of every input is capped before it is kept. */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *memory, size_t size) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));

#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

/* Appends a zeroed element to an array that began as NULL, and gives its address. */
#define ARRAY_ADD(items, count) \
    ((items) = array_grow(items, count, sizeof *(items)), &(items)[(count)++])

void *array_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
