/* Catalogues, and retelling by them. */
#include "lib/fs.h"
#include "lib/retell.h"
#include "tests/unit/harness.h"

#define RULE(text) "Plural-Forms: nplurals=3; plural=" text ";\n"

/* Sorted, as in a file. A '|' parts the forms of a plural. */
static const char *const sample[][2] = {
    { "", RULE("n != 1") },
    { "%.1f%% busy", "%.1f %% belegt" },
    { "%s is gone", "weg ist %s" },
    { "%s; again in %.0f seconds", "%s; wieder in %.0f s" },
    { "%zu task|%zu tasks", "%zu Aufgabe|%zu Aufgaben" },
    { "Task %s failed: %s", "Aufgabe %s scheiterte: %s" },
    { "Task %s failed: it is late", "Aufgabe %s kam zu spät" },
    { "\"%.60s\" is odd", "„%.60s“ ist seltsam" },
    { "cannot reach %s", "%s ist unerreichbar" },
    { "idle", "untätig" },
    { "it is full", "sie ist voll" },
    { "waits (%s)", "wartet (%s)" },
};

static int by_english(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_word(struct buf *file, size_t word, bool swapped)
{
    uint32_t bytes = swapped ? __builtin_bswap32((uint32_t)word) : (uint32_t)word;
    buf_add(file, &bytes, sizeof bytes);
}

static struct buf compile(const char *header, bool swapped)
{
    const char *rows[COUNT(sample)][2];
    memcpy(rows, sample, sizeof rows);
    rows[0][1] = header;
    qsort(rows, COUNT(rows), sizeof *rows, by_english);
    struct buf file = { 0 }, strings = { 0 };
    const size_t head[] = { 0x950412de, 0, COUNT(rows), 28, 28 + 8 * COUNT(rows), 0, 0 };
    for (size_t i = 0; i < COUNT(head); i++)
        add_word(&file, head[i], swapped);
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < COUNT(rows); i++) {
            add_word(&file, strlen(rows[i][side]), swapped);
            add_word(&file, 28 + 16 * COUNT(rows) + strings.size, swapped);
            for (const char *at = rows[i][side]; *at; at++)
                buf_putc(&strings, (char)(i && *at == '|' ? '\0' : *at));
            buf_putc(&strings, '\0');
        }
    buf_add(&file, strings.data, strings.size);
    buf_free(&strings);
    return file;
}

/* Takes the bytes. */
static struct catalogue *load(struct buf file)
{
    struct error error;
    struct scratch scratch = scratch_directory();
    char *path = text_format("%s/sample.mo", scratch.path);
    ck_assert(fs_write(path, file.data, file.size, &error));
    struct catalogue *catalogue = catalogue_read(path, "xx");
    ck_assert(fs_remove(scratch.path, &error));
    free(path);
    buf_free(&file);
    return catalogue;
}

static const char *const tellings[][2] = {
    { "", "" },
    { "idle", "untätig" },
    { "1 task", "1 Aufgabe" },
    { "0 tasks, 12.5% busy. it is full", "0 Aufgaben, 12.5 % belegt. sie ist voll" },
    { "Task a failed: it is late", "Aufgabe a kam zu spät" },
    { "Task idle failed: disk: it is full", "Aufgabe idle scheiterte: disk: sie ist voll" },
    { "Task 100%s failed: %n", "Aufgabe 100%s scheiterte: %n" },
    { "cannot reach a:80: it is full", "a:80 ist unerreichbar: sie ist voll" },
    { "cannot reach a: b; again in 5 seconds", "a ist unerreichbar: b; wieder in 5 s" },
    { "waits (idle), waits (x: it is full)", "wartet (untätig), wartet (x: sie ist voll)" },
    { "\"a: it is full\" is odd", "„a: it is full“ ist seltsam" },
    { "x.xml: y.xml is gone", "x.xml: weg ist y.xml" },
    /* What others wrote is kept. */
    { "idle: it is full", "idle: sie ist voll" },
    { "our server is gone", "our server is gone" },
    { "many tasks", "many tasks" },
    { "it is fuller", "it is fuller" },
};

TEST_LOOP(a_message_is_retold_clause_by_clause, 2 * COUNT(tellings))
{
    struct catalogue *catalogue = load(compile(sample[0][1], _i % 2));
    struct buf told = { 0 };
    retell(&told, catalogue, tellings[_i / 2][0]);
    ck_assert_str_eq(buf_text(&told), tellings[_i / 2][1]);
    buf_free(&told);
    catalogue_free(catalogue);
}

TEST(endless_clauses_are_kept_whole)
{
    struct catalogue *catalogue = load(compile(sample[0][1], false));
    struct buf text = { 0 }, told = { 0 };
    for (int i = 0; i < 270; i++) /* as long as the log keeps */
        buf_puts(&text, "Task a failed: ");
    retell(&told, catalogue, text.data);
    ck_assert(text_starts(told.data, "Aufgabe a scheiterte: Aufgabe a "));
    ck_assert_str_eq(told.data + told.size - 15, "Task a failed: ");
    for (int i = 0; i < 100000; i++)
        buf_puts(&text, "Task a failed: ");
    buf_free(&told);
    retell(&told, catalogue, text.data);
    ck_assert(text_equal(told.data, text.data));
    buf_free(&text);
    buf_free(&told);
    catalogue_free(catalogue);
}

static const struct {
    const char *header, *forms; /* for the counts below */
} rules[] = {
    { RULE("0"), "00000000" },
    { RULE("(n > 1)"), "00111111" },
    { "", "10111111" },
    { RULE("(n==1) ? 0 : (n>=2 && n<=4) ? 1 : 2"), "20122222" },
    { RULE("n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2"),
      "20122012" },
    { RULE("n % 0 (("), "00000000" },
};

TEST_LOOP(plural_rules_are_read_as_c_reads_them, COUNT(rules))
{
    static const uint64_t counts[] = { 0, 1, 2, 5, 11, 21, 22, 112 };
    struct catalogue *catalogue = load(compile(rules[_i].header, false));
    for (size_t i = 0; i < COUNT(counts); i++)
        ck_assert_uint_eq(catalogue_form(catalogue, counts[i]), rules[_i].forms[i] - '0');
    catalogue_free(catalogue);
}

TEST_LOOP(a_file_that_is_cut_short_is_no_catalogue, 8)
{
    struct buf file = compile(sample[0][1], false);
    file.size = (file.size - 1) * (size_t)_i / 7;
    ck_assert_ptr_null(load(file));
}
