/* The targets that need no client. */
#include <math.h>

#include "client/config/config.h"
#include "lib/rpc/rpc.h"
#include "tests/fuzz/targets.h"
#include "tests/unit/signed.h"

static bool read_in_pieces(const struct buf *input, size_t piece, struct buf *out)
{
    static const char *const texts[] = { "text", NULL }, *const raws[] = { "raw", NULL };
    const struct xml_dialect dialect = { "root", texts, raws, input->size % 2 };
    struct xml_reader *reader = xml_reader_new(&dialect);
    struct error error;
    size_t at = 0;
    for (; input->size - at > piece; at += piece)
        xml_reader_feed(reader, input->data + at, piece, &error);
    const struct xml_node *root =
        xml_reader_finish(reader, input->data + at, input->size - at, &error);
    if (root)
        xml_tree(out, root);
    xml_reader_free(reader);
    return root != NULL;
}

/* Where the network cuts a document changes nothing, and what is read can be written. */
static void xml(const struct buf *input)
{
    struct buf whole = { 0 }, cut = { 0 };
    if (read_in_pieces(input, input->size, &whole))
        require_well_formed(&whole);
    read_in_pieces(input, 1 + input->size % 13, &cut);
    ck_assert_str_eq(buf_text(&whole), buf_text(&cut));
    buf_free(&whole);
    buf_free(&cut);
}

static void reply_scanner(const struct buf *input)
{
    struct rpc rpc = { 0 };
    struct error error = { 0 };
    const struct xml_node *root =
        xml_reader_finish(rpc_reader(&rpc), input->data, input->size, &error);
    ck_assert(root || error.code);
    XML_EACH (node, root)
        ck_assert(strlen(node->name) + strlen(node->text) <= input->size);
    rpc_close(&rpc);
}

static void master_page(const struct buf *input)
{
    struct strings schedulers = { 0 };
    struct error error;
    bool found = master_page_read(input->data, &schedulers, &error);
    ck_assert(found == (schedulers.count > 0));
    for (size_t i = 0; i < schedulers.count; i++)
        ck_assert(*schedulers.items[i]);
    strings_free(&schedulers);
}

static void upload_reply(const struct buf *input)
{
    struct error error;
    int64_t size = -1;
    if (!upload_reply_read(input, &size, &error))
        ck_assert(error.code == ERR_UPLOAD_PERMANENT || error.code == ERR_UPLOAD_TRANSIENT);
    ck_assert(size >= 0);
}

static void app_messages(const struct buf *input)
{
    struct progress progress = app_status_read(input->data);
    ck_assert(isfinite(progress.cpu_time + progress.checkpoint_cpu_time + progress.fraction));
    ck_assert(progress.cpu_time >= 0 && progress.fraction >= 0);
    struct ending ending = { 0 };
    finish_file_read(input->data, &ending);
    temporary_exit_file_read(input->data, &ending);
    ck_assert(ending.delay >= 0 && ending.delay <= DAY && !strchr(ending.reason, '\n'));
}

/* An app's command line, and then the same words as the daemon's. */
static void command_line(const struct buf *input)
{
    struct strings words = { 0 };
    struct flags flags = { 0 };
    struct error error;
    double seconds = 0;
    strings_add(&words, "gleaner");
    command_line_split(input->data, &words);
    for (size_t i = 1; i < words.count; i++) {
        ck_assert(strstr(input->data, words.items[i]));
        ck_assert(!duration_parse(words.items[i], &seconds, &error) || seconds >= 0);
        ck_assert(!date_parse(words.items[i], 1e9, i % 2, &seconds, &error) || !isnan(seconds));
    }
    int count = (int)words.count;
    *ARRAY_ADD(words.items, words.count) = NULL;
    flags_parse(&flags, count, words.items, &error);
    flags_free(&flags);
    strings_free(&words);
}

/* The canonical form is final, and names a directory inside projects/. */
static void url(const struct buf *input)
{
    struct error error;
    if (file_name_is_safe(input->data)) {
        char *path = text_format("/%s/", input->data);
        ck_assert(*input->data != '/' && !strstr(path, "/../") && !strchr(path, '%'));
        free(path);
    }
    char *canonical = url_canonical(input->data, &error);
    if (!canonical)
        return;
    char *again = url_canonical(canonical, &error), *escaped = url_escaped(canonical);
    ck_assert_pstr_eq(again, canonical);
    ck_assert(url_same_project(again, canonical));
    ck_assert_msg(!strchr(escaped, '/') && escaped[strspn(escaped, ".")], "%s", escaped);
    free(escaped);
    free(again);
    free(canonical);
}

/* No input signs what the key's owner has not. */
static void signature(const struct buf *input)
{
    struct hex128 signed_text = md5_of("hello", 5), other = md5_of("other", 5);
    struct error error;
    signature_check(input->data, hello_signature, &signed_text, &error);
    ck_assert(!signature_check(test_key, input->data, &other, &error));
}

static void unpack(const struct buf *input)
{
    enum { MOST = 100000 };
    struct hex128 said, found;
    struct error error;
    put_file("packed", input);
    if (gunzip("packed", "plain", MOST, &said, &error))
        ck_assert(fs_md5("plain", &found, &error) && text_equal(said.text, found.text));
    ck_assert(fs_size("plain") <= MOST);
}

const struct target text_targets[] = {
    { "xml", xml },
    { "reply_scanner", reply_scanner },
    { "master_page", master_page },
    { "upload_reply", upload_reply },
    { "app_messages", app_messages },
    { "command_line", command_line },
    { "url", url },
    { "signature", signature },
    { "gunzip", unpack },
    { 0 },
};
