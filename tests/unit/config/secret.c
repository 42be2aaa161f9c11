/* The file of --attach_file, and the times of a batch job, as people type them. */
#include "client/config/config.h"
#include "tests/unit/harness.h"

#define BYTES(literal)               \
    {                                \
        literal, sizeof(literal) - 1 \
    }

struct text {
    const char *bytes;
    size_t size;
};

static bool parse(struct text text, struct secret *secret, struct error *error)
{
    struct buf copy = { 0 };
    buf_add(&copy, text.bytes, text.size);
    bool ok = secret_parse(&copy, secret, error);
    buf_free(&copy);
    return ok;
}

static const struct text spellings[] = {
    BYTES("https://a.b/ 1_k"),
    BYTES("https://a.b 1_k\n"),
    BYTES("\xef\xbb\xbfhttps://A.b/ 1_k\r\n\r\n"),
    BYTES("# mine\r  https://a.b/\t1_k  # weak\r"),
    BYTES("\"https://a.b/\" '1_k'\nhttps://a.b/ 1_k\n"),
    BYTES("\xff\xfeh\0t\0t\0p\0s\0:\0/\0/\0a\0.\0b\0 \0"
          "1\0_\0k\0\r\0\n\0"),
    BYTES("<account>\r\n<master_url>https://a.b/</master_url>\r\n<authenticator> "
          "1_k\r\n</authenticator></account>"),
    BYTES("\xef\xbb\xbf<?xml "
          "version=\"1.0\"?><project_init><url>https://a.b</url><account_key>1_k</account_key></"
          "project_init>\n"),
};

TEST_LOOP(every_spelling_gives_the_same_account, COUNT(spellings))
{
    struct secret secret = { 0 };
    struct error error = { 0 };
    ck_assert_msg(parse(spellings[_i], &secret, &error), "%s", error.text);
    ck_assert_int_eq(secret.entries[0].kind, SECRET_PROJECT);
    ck_assert_str_eq(secret.entries[0].url, "https://a.b/");
    ck_assert_str_eq(secret.entries[0].key, "1_k");
    secret_free(&secret);
}

TEST(a_password_may_hold_anything)
{
    struct secret secret = { 0 };
    struct error error;
    ck_assert(parse(
        (struct text)BYTES("Manager https://m.b \"A Name\" p #'<&w \r\ndetach https://a.b/ k"),
        &secret, &error));
    ck_assert_str_eq(secret.entries[0].name, "A Name");
    ck_assert_str_eq(secret.entries[0].key, "p #'<&w");
    ck_assert_int_eq(secret.entries[1].kind, SECRET_DETACH);
    secret_free(&secret);
}

static const struct {
    struct text text;
    const char *message;
} mistakes[] = {
    { BYTES(""), "names no project" },
    { BYTES("# hush\n"), "names no project" },
    { BYTES("hush\n"), "line 1: a URL" },
    { BYTES("\r\nhush https://a.b/"), "line 2: a URL" },
    { BYTES("ftp://hush k"), "line 1: a URL" },
    { BYTES("https://a.b/\nhush"), "line 1: the account key must follow" },
    { BYTES("https://a.b/ me@a.b hush"), "manager URL NAME PASSWORD" },
    { BYTES("https://a.b/, hush"), "a project is \"URL KEY\"" },
    { BYTES("https://a.b/ hush\xc3\xa9"), "holds a character" },
    { BYTES("https://a.b/ hush\nhttp://a.b other"), "line 2: an earlier line" },
    { BYTES("manager https://m.b/ hush"), "a name and a password" },
    { BYTES("manager https://m.b/ a hush\nmanager https://n.b/ a hush"), "only one" },
    { BYTES("manager https://m.b/ a hush\nmanager https://m.b/ b hush"), "an earlier line" },
    { BYTES("h\0u\0s\0h\0"), "UTF-8" },
    { BYTES("<account><authenticator>hush</hush>"), "it is XML" },
};

TEST_LOOP(a_mistake_is_named_and_never_quoted, COUNT(mistakes))
{
    struct secret secret = { 0 };
    struct error error;
    ck_assert(!parse(mistakes[_i].text, &secret, &error));
    assert_contains(error.text, mistakes[_i].message);
    assert_lacks(error.text, "hush");
    secret_free(&secret);
}

static const struct {
    const char *text;
    double seconds; /* negative if it is refused */
} limits[] = {
    { "90", 5400 },
    { "90:30", 5430 },
    { "12:00:05", 43205 },
    { "48:00:00", 172800 },
    { "2-12", 216000 },
    { "2-12:30", 217800 },
    { "1-00:00:09", 86409 },
    { "08:09", 489 },
    { "UNLIMITED", 0 },
    { "36h", 129600 },
    { "1h30m", 5400 },
    { "45s", 45 },
    { "0", -1 },
    { "1.5", -1 },
    { "-5", -1 },
    { "1-", -1 },
    { "1:", -1 },
    { "1:2:3:4", -1 },
    { "1-2-3", -1 },
    { "1e3", -1 },
    { "INVALID", -1 },
    { "", -1 },
    { "99999999999999-0", -1 },
};

TEST_LOOP(a_time_limit_means_what_it_does_to_slurm, COUNT(limits))
{
    struct error error;
    double seconds = 0;
    ck_assert_double_eq(wall_time_parse(limits[_i].text, &seconds, &error) ? seconds : -1,
                        limits[_i].seconds);
}

TEST(an_end_is_a_time_of_day_or_unix_seconds)
{
    struct error error;
    double noon = 0, later = 0;
    ck_assert(instant_parse("2027-01-31T12:00:00", &noon, &error));
    ck_assert(instant_parse("2027-01-31 12:30", &later, &error));
    ck_assert_double_eq(later - noon, 1800);
    ck_assert(instant_parse("1801396800", &later, &error));
    ck_assert_double_eq(later, 1801396800);
    ck_assert(!instant_parse("2027-01-31", &later, &error) && !instant_parse("2h", &later, &error));
}
